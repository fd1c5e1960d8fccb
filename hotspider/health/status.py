"""How each source is doing: whether it works, and how fresh our copy is likely to be."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean, median

from hotspider.config.catalogue import Catalogue
from hotspider.config.lists import ListSource
from hotspider.config.sites import SiteSource
from hotspider.errors import Notice
from hotspider.health.llm import model_report
from hotspider.health.watches import watch_notices
from hotspider.items import utc_now
from hotspider.lists.timetable import due_at
from hotspider.scheduling import revisit
from hotspider.sites.timetable import Timetable
from hotspider.storage.frontier import Frontier
from hotspider.storage.pages import Pages
from hotspider.storage.server import Server
from hotspider.storage.sites import SiteRecords
from hotspider.storage.sources import Notices, SourceState, SourceStates
from hotspider.storage.store import Store

STILL_FOR = 2 * revisit.DAY
"""A list is suspiciously unchanged after this long, or three of its longest intervals if that is more."""
_SAMPLE = 500
_MODEL = "language model"


@dataclass(frozen=True, kw_only=True)
class Health:
    source: str
    title: str
    kind: str
    enabled: bool
    status: str
    """`ok`, `degraded`, `failing`, `unchanged` (suspiciously so), `new` (never visited) or `off`."""
    size: int | None = None
    """A list's rows, or a site's stored pages."""
    freshness: float | None = None
    """The estimated share of the entries or pages that are still as we stored them."""
    age: float | None = None
    """The estimated mean time, in seconds, for which they have been out of date."""
    interval: float | None = None
    """In seconds. For a site, the median of its pages."""
    next_visit: datetime | None = None
    last_success: datetime | None = None
    last_change: datetime | None = None
    failures: int = 0
    cause: str | None = None
    message: str | None = None
    advice: str | None = None
    warnings: list[Notice] = field(default_factory=list)
    """What is missing although the source answers."""

    def warned(self, notices: list[Notice]) -> "Health":
        status = "degraded" if notices and self.status not in ("failing", "off") else self.status
        return replace(self, status=status, warnings=[*self.warnings, *notices])


async def source_health(store: Store, catalogue: Catalogue) -> list[Health]:
    """A row for each list and site, for each watch that has a warning, and for the language model."""
    states, notices, now = await SourceStates(store).all(), await Notices(store).all(), utc_now()
    rows = [
        list_health(source, states.get(name, SourceState(name=name)), now)
        for name, source in catalogue.lists.items()
        if not source.queries_only
    ]
    for name, site in catalogue.sites.items():
        rows.append(await _site_health(store, site, states.get(name, SourceState(name=name)), now))
    watches = {name for name, watch in catalogue.watches.items() if watch.enabled}
    for name, found in (await watch_notices(store, catalogue)).items():
        notices.setdefault(name, []).extend(found)
        watches.add(name)
    rows += [
        Health(source=name, title=name, kind="watch", enabled=True, status="ok")
        for name in sorted(watches & notices.keys() - {row.source for row in rows})
    ]
    if disk := await Server(store).disk_notice():
        for row in (row for row in rows if row.enabled):
            notices.setdefault(row.source, []).append(disk)
    if report := await model_report(store, catalogue):
        usage, notices[_MODEL] = report
        rows.append(
            Health(source=_MODEL, title=_MODEL, kind="model", enabled=True, status="ok", message=usage)
        )
    return [row.warned(notices.get(row.source, [])) for row in rows]


def list_health(source: ListSource, state: SourceState, now: datetime) -> Health:
    health = replace(_basics(source, state), size=state.rows, interval=state.interval)
    if source.enabled:
        health = replace(health, next_visit=due_at(source, state) or now)
    if not (state.last_success and state.last_change):
        return health
    still = (state.last_success - state.last_change).total_seconds()
    if health.status == "ok" and still > max(STILL_FOR, 3 * source.revisit.max):
        message = f"It has not changed for {still / revisit.DAY:.0f} days."
        health = replace(
            health, status="unchanged", message=message, advice="The site may have abandoned it."
        )
    rate = revisit.change_rate(revisit.History(**state.history), revisit.SiteTotals(), source.revisit)
    since = (now - state.last_success).total_seconds()
    return replace(health, freshness=revisit.freshness(rate, since), age=revisit.age(rate, since))


async def _site_health(store: Store, source: SiteSource, state: SourceState, now: datetime) -> Health:
    frontier, health = Frontier(store), _basics(source, state)
    sample = [page for page in await frontier.sample(source.name, _SAMPLE) if page.share]
    if not sample:
        return health
    timetable = Timetable(source.revisit, runs_forever=False)
    timetable.load((await SiteRecords(store).get(source.name)).sums)
    estimates = [timetable.estimate(page, now) for page in sample]
    due = await frontier.next_due(source.name)
    if cut := await Pages(store).one_cut(source.name):
        message = f"The `{cut['cut'][0]}` of {cut['url']} is too long to be stored whole."
        health = health.warned([Notice(message, "If you do not want the page, `deny` it.")])
    return replace(
        health,
        size=await Pages(store).count(source.name),
        freshness=fmean(freshness for freshness, _ in estimates),
        age=fmean(age for _, age in estimates),
        interval=median(page.interval or 0 for page in sample),
        next_visit=max(due, now) if due else None,
    )


def _basics(source: ListSource | SiteSource, state: SourceState) -> Health:
    status = "failing" if state.failures else "ok" if state.last_success else "new"
    is_run_by_tag = isinstance(source, ListSource) and source.by_tag and state.last_attempt
    return Health(
        source=source.name,
        title=source.title or source.name,
        kind=source.kind,
        enabled=source.enabled,
        status=status if source.enabled or is_run_by_tag else "off",
        last_success=state.last_success,
        last_change=state.last_change,
        failures=state.failures,
        cause=state.cause,
        message=state.message,
        advice=state.advice,
    ).warned(state.warnings)
