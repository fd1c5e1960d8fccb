"""Drafts of a source from a page."""

from hotspider.discovery.drafts import draft_lists
from hotspider.discovery.evidence import Examples
from hotspider.messages import Reply
from tests.discovery.pieces import CHINESE, each, site
from tests.discovery.shapes import PLAIN

RIVALS = site(
    f"<div class=home><ul>{each(PLAIN)}</ul></div>"
    + each("<div class=abroad><a href=/world/{id}>{title}</a></div>", [f"{title}引关注" for title in CHINESE])
)


def drafts_of(page, *titles, **columns):
    return draft_lists(Reply(url="http://localhost/", body=page.encode()), Examples(titles, columns=columns))
