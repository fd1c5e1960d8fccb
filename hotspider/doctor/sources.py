"""Reads each source once, through the same middlewares as a crawl, and stores none of it."""

import asyncio

from hotspider.config.lists import ListSource
from hotspider.config.sites import SiteSource
from hotspider.crawling.list_reader import check_status, read_list
from hotspider.crawling.site_requests import first_page_request
from hotspider.doctor.findings import Finding
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetches
from hotspider.parsing.page import parse_page

UNREACHED = (Cause.NETWORK, Cause.TIMEOUT, Cause.ROBOTS_UNAVAILABLE)
_MOST_PAGES = 2
_MOST_FOLLOW_UPS = 3


async def check_source(source: ListSource | SiteSource, fetcher: Fetches, seconds: float) -> Finding:
    try:
        async with asyncio.timeout(seconds):
            if isinstance(source, ListSource):
                return await _check_list(source, fetcher)
            return await _check_site(source, fetcher)
    except SourceError as error:
        return Finding("source", source.name, "failed", error.message, _advice(error, source), error.cause)
    except TimeoutError:
        advice = "Its host may be slow, blocked, or ask for a long Crawl-delay. Try a longer --timeout."
        message = f"It had not finished after {seconds:g} s."
        return Finding("source", source.name, "failed", message, advice, Cause.TIMEOUT)
    except Exception as error:  # such as a fault in the user's own component; its text may hold anything
        advice = f"See the traceback of `hotspider try {source.name}`."
        message = f"It raised {type(error).__name__}."
        return Finding("source", source.name, "failed", message, advice, Cause.INTERNAL)


def _advice(error: SourceError, source: ListSource | SiteSource) -> str:
    if error.cause in UNREACHED:
        return "If the site is blocked where you are, give it a `proxy`. Otherwise try again later."
    return error.advice or f"See `hotspider try {source.name}`, or turn it off with `enabled: false`."


async def _check_list(source: ListSource, fetcher: Fetches) -> Finding:
    sample = _sample_of(source)
    result = await read_list(sample, fetcher)
    count = len(result.entries)
    message = f"{count} {'entry' if count == 1 else 'entries'}{'' if sample is source else ' in a sample'}."
    if result.warnings:
        told = [warning.message for warning in result.warnings]
        advice = result.warnings[0].advice or f"See `hotspider try {source.name}`."
        return Finding("source", source.name, "warning", " ".join([message, *told]), advice)
    return Finding("source", source.name, "ok", message)


def _sample_of(source: ListSource) -> ListSource:
    """A list of many requests would take minutes, and its first few show whether it works."""
    cuts: dict[str, object] = {}
    if source.paging and source.paging.max_pages > _MOST_PAGES:
        cuts["paging"] = source.paging.model_copy(update={"max_pages": _MOST_PAGES})
    if source.follow:
        cuts["limit"] = min(source.limit or _MOST_FOLLOW_UPS, _MOST_FOLLOW_UPS)
    return source.model_copy(update=cuts | {"min_rows": min(source.min_rows, 1)}) if cuts else source


async def _check_site(source: SiteSource, fetcher: Fetches) -> Finding:
    reply = await fetcher.fetch(first_page_request(source))
    check_status(reply)
    page = await asyncio.to_thread(parse_page, reply, source)
    if page.looks_like_shell and not source.render:
        message = "Its first page is little but scripts."
        return Finding("source", source.name, "warning", message, "Give it `render: auto`.")
    return Finding("source", source.name, "ok", f"Its first page was read. Links: {len(page.links)}.")
