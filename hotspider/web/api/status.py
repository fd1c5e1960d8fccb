"""The sources and their health, as JSON and for Prometheus."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest

from hotspider.config.lists import ListSource
from hotspider.config.sites import SiteSource
from hotspider.health.status import Health, source_health
from hotspider.health.watches import channel_health
from hotspider.storage.alerts import Outbox
from hotspider.storage.server import Totals
from hotspider.storage.snapshots import Snapshots
from hotspider.web.api.parameters import CurrentPaging, Slice
from hotspider.web.context import CurrentContext

router = APIRouter(tags=["sources"])

_SOURCE_GAUGES: dict[str, tuple[str, Callable[[Health], float | None]]] = {
    "up": (
        "Whether the last visit worked.",
        lambda row: None if row.status == "new" else int(not row.failures),
    ),
    "warnings": (
        "What it lacks although it answers. Above 0, it is degraded.",
        lambda row: len(row.warnings),
    ),
    "failures": ("Failed visits in a row.", lambda row: row.failures),
    "last_success_timestamp_seconds": (
        "When a visit last worked.",
        lambda row: row.last_success.timestamp() if row.last_success else None,
    ),
    "items": ("A list's rows, or a site's stored pages.", lambda row: row.size),
    "freshness_ratio": ("The estimated share that is still as stored.", lambda row: row.freshness),
    "age_seconds": ("The estimated mean time out of date.", lambda row: row.age),
    "interval_seconds": ("The time between visits.", lambda row: row.interval),
}


@dataclass(slots=True)
class SourceSummary:
    """Neither the URL nor the headers are given, since they can hold secrets."""

    name: str
    kind: str
    title: str
    tags: list[str]
    enabled: bool
    note: str | None


@router.get("/api/v1/sources")
async def list_sources(context: CurrentContext, paging: CurrentPaging) -> Slice[SourceSummary]:
    """Every list and site, by name. One that has snapshots but no config file is of the kind `stored`."""
    stored = await Snapshots(context.store).sources()
    found = {name: SourceSummary(name, "stored", name, [], False, None) for name in stored}
    configs: dict[str, ListSource | SiteSource] = {**context.catalogue.lists, **context.catalogue.sites}
    for name, one in configs.items():
        found[name] = SourceSummary(name, one.kind, one.title or name, one.tags, one.enabled, one.note)
    return paging.slice_all([found[name] for name in sorted(found)], attrgetter("name"))


@router.get("/api/v1/status")
async def list_status(context: CurrentContext, paging: CurrentPaging) -> Slice[Health]:
    """Each source's health, freshness and next visit, with the reason if it is failing or degraded."""
    return paging.slice_all(await source_health(context.store, context.catalogue), attrgetter("source"))


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(context: CurrentContext) -> PlainTextResponse:
    """For Prometheus. It is read from the database, so it covers every worker."""
    store, registry = context.store, CollectorRegistry()
    gauge = partial(Gauge, namespace="hotspider", registry=registry)
    rows = [row for row in await source_health(store, context.catalogue) if row.enabled]
    for name, (meaning, read) in _SOURCE_GAUGES.items():
        by_source = gauge(f"source_{name}", meaning, ["source"])
        for row in rows:
            if (value := read(row)) is not None:
                by_source.labels(row.source).set(value)
    documents = gauge("documents", "Stored documents.", ["collection"])
    for collection, size in (await Totals(store).documents()).items():
        documents.labels(collection).set(size)
    unsent = sum((await Outbox(store).counts()).values())
    gauge("outbox_alerts", "Alerts that a channel has yet to take.").set(unsent)
    is_up = gauge("channel_up", "0 while a channel refuses a watch's alerts.", ["watch", "channel"])
    waiting = gauge("channel_waiting_alerts", "Alerts that it has yet to take.", ["watch", "channel"])
    for one in await channel_health(store, context.catalogue):
        is_up.labels(one.watch, one.channel).set(not one.error)
        waiting.labels(one.watch, one.channel).set(one.waiting)
    gauge("config_problems", "Mistakes in config files.").set(len(context.catalogue.problems))
    return PlainTextResponse(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
