"""Compares a page that was just read with its stored version, and looks again where that can tell noise."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from datetime import datetime

from hotspider.config.sites import SiteSource
from hotspider.messages import Reply
from hotspider.parsing.compared import BEFORE_FIELDS
from hotspider.parsing.decoding import decode
from hotspider.parsing.layout import Layout
from hotspider.parsing.page import WITHIN, ParsedPage
from hotspider.sites.changes import judge
from hotspider.storage.page_changes import Judgement, PageVersion, Passage, diff
from hotspider.storage.values import storable

MORE_LOOKS = 2
_MOST_NOISE = 0.7  # more is an error page, or what the page is for


async def compare(
    before: PageVersion,
    page: ParsedPage,
    reply: Reply,
    source: SiteSource,
    now: datetime,
    look_again: Callable[[], Awaitable[ParsedPage | None]],
) -> Judgement:
    """What differs between two looks that are moments apart is noise. Only one page is worth the requests."""
    old_text, _, old_fields = before.text.partition(BEFORE_FIELDS)
    text, _, fields = storable(page.compared_text).partition(BEFORE_FIELDS)
    old, new, lines = (
        PageVersion(old_text, before.at, before.noise),
        PageVersion(text, now),
        text.splitlines(),
    )
    is_region = page.found.get(WITHIN, False)

    def lay_out() -> Layout:
        html = decode(reply, source.encoding) if page.is_html else ""
        in_body = [
            "" if not number and line == page.title and not is_region else line
            for number, line in enumerate(lines)
        ]
        main = page.text if page.text != page.whole_text else ""
        return Layout(in_body, html, reply.url, main, source.never_ignore)

    async def judged(gone: Collection[str]) -> Judgement:
        return await asyncio.to_thread(judge, old, new, layout, is_region=is_region, gone_since=gone)

    layout, gone = await asyncio.to_thread(lay_out), set[str]()
    judgement = await judged(gone)
    for _ in range(MORE_LOOKS if source.is_one_page else 0):
        if not (judgement.may_be_restless and (again := await look_again())):
            break
        missing = {*lines} - {*again.compared_text.partition(BEFORE_FIELDS)[0].splitlines()}
        if missing - gone and sum(map(len, missing)) < len(page.whole_text) * _MOST_NOISE:
            gone |= missing
            judgement = await judged(gone)
    if fields != old_fields:
        judgement.diff = "\n".join(filter(None, (judgement.diff, diff(old_fields, fields))))
        if not is_region:
            judgement.passages.append(Passage(old="", new="", marks=[], is_pushed_off=False))
    judgement.since = before.at
    return judgement
