"""What a config would give, or a watch would have matched. Nothing is stored or sent."""

import asyncio
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from hotspider.config.catalogue import Catalogue
from hotspider.config.files import Described
from hotspider.config.lists import ListSource
from hotspider.config.sites import SiteSource
from hotspider.config.watches import Watch
from hotspider.health.responses import check_status
from hotspider.items import Entry, utc_now
from hotspider.lists.reading import read_list
from hotspider.parsing.decoding import collapse
from hotspider.storage.alerts import Alert
from hotspider.storage.store import Store
from hotspider.trends.scope import Period

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

MOST_SHOWN = 200
_TEXT_SHOWN = 400
_WATCHED_SHOWN = 5000


@dataclass(frozen=True, kw_only=True)
class FirstPage:
    url: str
    title: str
    text: str
    links: list[str]
    extra: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Preview:
    kind: str
    count: int
    """All the entries, alerts or links, of which at most 200 are given."""
    entries: list[Entry] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    """Those of the last seven days, newest first."""
    page: FirstPage | None = None
    warnings: list[str] = field(default_factory=list)


async def preview(config: Described, fetcher: "Fetches", store: Store, catalogue: Catalogue) -> Preview:
    """Raises SourceError."""
    if isinstance(config, Watch):
        return await _of_watch(config, store, catalogue)
    source = config.model_copy(update={"warc": None})
    if isinstance(source, SiteSource):
        return await _of_site(source, fetcher)
    return await _of_list(source, fetcher)


async def _of_list(source: ListSource, fetcher: "Fetches") -> Preview:
    result = await read_list(source, fetcher)
    warnings = list(map(str, result.warnings))
    return Preview(
        kind="list", count=len(result.entries), entries=result.entries[:MOST_SHOWN], warnings=warnings
    )


async def _of_site(source: SiteSource, fetcher: "Fetches") -> Preview:
    from hotspider.parsing.compared import BEFORE_FIELDS
    from hotspider.parsing.page import parse_page
    from hotspider.sites.requests import first_page_request

    reply = await fetcher.fetch(first_page_request(source))
    check_status(reply)
    page = await asyncio.to_thread(parse_page, reply, source)
    first = FirstPage(
        url=reply.url,
        title=page.title,
        text=page.compared_text.partition(BEFORE_FIELDS)[0][:_WATCHED_SHOWN]
        if source.is_one_page
        else collapse(page.text)[:_TEXT_SHOWN],
        extra=page.extra,
        links=list(page.links)[:MOST_SHOWN],
    )
    return Preview(
        kind="page" if source.is_one_page else "site",
        count=len(page.links),
        page=first,
        warnings=list(page.field_warnings.values()),
    )


async def _of_watch(watch: Watch, store: Store, catalogue: Catalogue) -> Preview:
    from hotspider.llm.about import judge_sample
    from hotspider.watches.trials import dry_run

    now = utc_now()
    alerts = await dry_run(store, watch, catalogue, Period(now - timedelta(days=7), now))
    alerts, notes = await judge_sample(store, watch, catalogue, alerts)
    return Preview(kind="watch", count=len(alerts), alerts=alerts[::-1][:MOST_SHOWN], warnings=notes)
