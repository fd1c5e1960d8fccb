"""Looking for a list in a page."""

from hotspider.discovery import search
from hotspider.discovery.evidence import Examples
from hotspider.messages import Reply


def find(page, *examples, encoding=None):
    body = page if isinstance(page, bytes) else page.encode()
    return search.find_list(Reply(url="http://localhost/", body=body), Examples(examples), encoding)


def titles_of(finding):
    return [entry.title for entry in finding.entries]
