"""Telling a story once more when it reaches a rank or a number of sources: as it happens, or in a replay."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Escalation, Watch
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Alerts, alert_id
from hotspider.storage.entries import StoredEntry
from hotspider.storage.store import Store
from hotspider.trends.history import by_source, trace
from hotspider.trends.scope import Period
from hotspider.watches.messages import stories_of

FOLLOWED_FOR = timedelta(days=3)

_EVERY_SNAPSHOT = 1_000_000


async def escalate(store: Store, catalogue: Catalogue, watch: Watch, thresholds: Escalation) -> int:
    """Record the escalations that are due, and count them.

    Each alert's `reached` has what its story was known to have reached. What a story has reached when it is
    first seen here is no news.
    """
    stored = Alerts(store)
    told = await stored.told([watch.name], utc_now() - FOLLOWED_FOR)
    new, updates = [], dict[str, list[str]]()
    for alerts, entries in await _by_story(store, told):
        before = {mark for alert in alerts for mark in alert.reached or ()}
        reached = sorted(before | _reached(thresholds, entries))
        if (gained := sorted({*reached} - before)) and any(alert.reached is not None for alert in alerts):
            new.append(_alert(catalogue, watch, alerts[0], entries, gained))
        updates |= {alert.id: reached for alert in alerts if alert.reached != reached}
    await stored.add(new)
    await stored.note_reached(updates)
    return len(new)


async def replay_escalations(
    store: Store,
    catalogue: Catalogue,
    watch: Watch,
    thresholds: Escalation,
    told: list[Alert],
    until: datetime,
) -> list[Alert]:
    """Those that would have followed these alerts, which are oldest first."""
    found = []
    for alerts, entries in await _by_story(store, told):
        if not _reached(thresholds, entries):
            continue
        end = min(until, alerts[-1].seen_at + FOLLOWED_FOR)
        ranks = await trace(store, entries, Period(until=end), _EVERY_SNAPSHOT)
        points = sorted((one.at, name, one.rank) for name, own in ranks.items() for one in own if one.rank)
        sample, so_far, before = by_source(entries), dict[str, StoredEntry](), set[str]()
        for moment, placings in groupby(points, lambda point: point[0]):
            for _, source, rank in placings:
                best = min(rank, so_far[source].best_rank) if source in so_far else rank
                so_far[source] = replace(sample[source][0], rank=rank, best_rank=best)
            reached = _reached(thresholds, list(so_far.values()))
            following = [one for one in alerts if moment - FOLLOWED_FOR <= one.seen_at < moment]
            if following and (gained := sorted(reached - before)):
                found.append(
                    replace(
                        _alert(catalogue, watch, following[0], list(so_far.values()), gained), seen_at=moment
                    )
                )
            before = reached
    return found


async def _by_story(store: Store, told: list[Alert]) -> list[tuple[list[Alert], list[StoredEntry]]]:
    stories = await stories_of(store, told)
    grouped: dict[str | None, tuple[list[Alert], list[StoredEntry]]] = {}
    for alert in told:
        if entries := stories.get(alert.entry or ""):
            grouped.setdefault(entries[0].event, ([], entries))[0].append(alert)
    return list(grouped.values())


def _reached(thresholds: Escalation, entries: list[StoredEntry]) -> set[str]:
    best, spread = min(entry.best_rank for entry in entries), len({entry.source for entry in entries})
    ranks = {f"rank {rank}" for rank in thresholds.max_rank if best <= rank}
    return ranks | {f"sources {count}" for count in thresholds.min_sources if spread >= count}


def _alert(
    catalogue: Catalogue, watch: Watch, first: Alert, entries: list[StoredEntry], gained: list[str]
) -> Alert:
    top = min(entries, key=lambda entry: (entry.best_rank, entry.rank))
    sources = [catalogue.title_of(name) for name in sorted({entry.source for entry in entries})]
    news = []
    if any(mark.startswith("rank") for mark in gained):
        where = f"#{top.best_rank} on {catalogue.title_of(top.source)}"
        news.append(f"{'now' if top.rank == top.best_rank else 'reached'} {where}")
    if any(mark.startswith("sources") for mark in gained):
        news.append(f"{'and' if news else 'now'} on {len(sources)} platforms: {', '.join(sources)}")
    return Alert(
        id=alert_id(watch.name, f"escalation {first.entry} {' '.join(gained)}"),
        watch=watch.name,
        kind="escalation",
        source=top.source,
        title=first.title,
        url=first.url,
        rank=top.rank,
        entry=top.id,
        fields=first.fields,
        news=", ".join(news),
        unsent=bool(watch.notify),  # it does not wait for a briefing
    )
