"""Fetches the PDF that a scholarly article's page names, as a part of that page's visit."""

import asyncio
from dataclasses import replace
from typing import cast

from hotspider.errors import Cause, SourceError
from hotspider.fetching.downloader import Downloader
from hotspider.fetching.fetcher import Fetcher
from hotspider.scheduling.site_run import SiteRun
from hotspider.storage.frontier_records import Target

_PASSING = (Cause.NETWORK, Cause.TIMEOUT, Cause.RATE_LIMITED, Cause.ROBOTS_UNAVAILABLE)


async def read_linked_pdf(
    run: SiteRun, fetcher: Fetcher, article: Target, url: str
) -> tuple[dict[str, str], bool]:
    """The fields that it adds to the article, and False if a later try may do better."""
    from hotspider.parsing.pdf import pdf_pages

    if run.links.bounds.refusal(url) == "denied":
        return {"pdf_url": url}, True
    call = replace(run.call_for(article, url, render=False), validators=None, follow_redirects=True)
    try:
        reply = await cast(Downloader, fetcher.crawler.engine.downloader).abortable(fetcher.fetch(call))
        if reply.status != 200:
            return {
                "pdf_url": url,
                "pdf_error": f"{reply.url} answers HTTP {reply.status}.",
            }, reply.status < 500
        text = "\n".join(await asyncio.to_thread(pdf_pages, reply.body))
    except SourceError as error:
        return {"pdf_url": url, "pdf_error": error.message}, error.cause not in _PASSING
    return {"pdf_url": url, "pdf_text": text}, True
