"""The sources and their health, as JSON and for Prometheus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from hotspider.config.lists import ListSource
from hotspider.config.sites import SiteSource
from hotspider.scheduling.health import Health, source_health
from hotspider.storage.alerts import Alerts
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.totals import Totals
from hotspider.web.api.paging import CurrentPaging, Slice
from hotspider.web.context import CurrentContext

router = APIRouter(tags=["sources"])

_LABEL_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
_SOURCE_GAUGES: dict[str, tuple[str, Callable[[Health], float | None]]] = {
    "up": (
        "Whether the last visit worked.",
        lambda row: None if row.status == "new" else int(not row.failures),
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
    return paging.slice_all([found[name] for name in sorted(found)])


@router.get("/api/v1/status")
async def list_status(context: CurrentContext, paging: CurrentPaging) -> Slice[Health]:
    """Each source's health, freshness and next visit, with the reason if it is failing."""
    return paging.slice_all(await source_health(context.store, context.catalogue))


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(context: CurrentContext) -> PlainTextResponse:
    """For Prometheus. It is read from the database, so it covers every worker."""
    store, lines = context.store, list[str]()
    rows = [row for row in await source_health(store, context.catalogue) if row.enabled]
    for name, (meaning, read) in _SOURCE_GAUGES.items():
        lines += _gauge(f"source_{name}", meaning, {_label("source", row.source): read(row) for row in rows})
    sizes = await Totals(store).documents()
    lines += _gauge(
        "documents", "Stored documents.", {_label("collection", name): sizes[name] for name in sizes}
    )
    unsent = await Alerts(store).count_unsent()
    lines += _gauge("outbox_alerts", "Alerts that a channel has yet to take.", {"": unsent})
    lines += _gauge("config_problems", "Mistakes in config files.", {"": len(context.catalogue.problems)})
    return PlainTextResponse("".join(lines), media_type="text/plain; version=0.0.4")


def _label(name: str, value: str) -> str:
    return f'{{{name}="{value.translate(_LABEL_ESCAPES)}"}}'


def _gauge(name: str, meaning: str, values: dict[str, float | None]) -> Iterator[str]:
    yield f"# HELP hotspider_{name} {meaning}\n# TYPE hotspider_{name} gauge\n"
    yield from (f"hotspider_{name}{label} {value}\n" for label, value in values.items() if value is not None)
