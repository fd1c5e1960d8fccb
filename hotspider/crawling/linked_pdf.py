"""Fetches the PDF that a scholarly article's page names, as a part of that page's visit."""

import asyncio

from hotspider.crawling.site_requests import attachment_request
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetches
from hotspider.scheduling.site_run import SiteRun

_PASSING = (Cause.NETWORK, Cause.TIMEOUT, Cause.RATE_LIMITED, Cause.ROBOTS_UNAVAILABLE)


async def read_linked_pdf(run: SiteRun, fetcher: Fetches, url: str) -> tuple[dict[str, str], bool]:
    """The fields that it adds to the article, and False if a later try may do better."""
    from hotspider.parsing.pdf import pdf_pages

    if run.links.bounds.refusal(url) == "denied":
        return {"pdf_url": url}, True
    try:
        reply = await fetcher.fetch(attachment_request(run, url))
        if reply.status != 200:
            return {
                "pdf_url": url,
                "pdf_error": f"{reply.url} answers HTTP {reply.status}.",
            }, reply.status < 500
        text = "\n".join(await asyncio.to_thread(pdf_pages, reply.body))
    except SourceError as error:
        return {"pdf_url": url, "pdf_error": error.message}, error.cause not in _PASSING
    return {"pdf_url": url, "pdf_text": text}, True
