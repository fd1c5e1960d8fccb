from hotspider.config.sites import SiteSource
from hotspider.messages import Reply
from hotspider.parsing.page import parse_page

SITE = "https://example.org"


def site(**keys):
    return SiteSource(**{"name": "site", "start_urls": [f"{SITE}/"], **keys})


def parse(body, headers=None, navigations=(), **keys):
    reply = Reply(
        url=f"{SITE}/docs/page.html",
        body=body if isinstance(body, bytes) else body.encode(),
        headers={"content-type": "text/html", **(headers or {})},
        navigations=navigations,
    )
    return parse_page(reply, site(**keys))


def paths(page):
    return [url.removeprefix(SITE) for url in page.links]
