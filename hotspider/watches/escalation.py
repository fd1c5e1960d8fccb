"""Tells a story once more for each threshold of `escalate` that it goes on to reach."""

from datetime import timedelta

from hotspider.config.watches import Escalation, Watch
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Alerts, alert_id
from hotspider.storage.entries import StoredEntry
from hotspider.storage.store import Store
from hotspider.watches.standings import stories_of

FOLLOWED_FOR = timedelta(days=3)


async def escalate(store: Store, watch: Watch, thresholds: Escalation) -> int:
    """Record the escalations that are due, and count them.

    Each alert's `reached` has what its story was known to have reached. What a story has reached when it is
    first seen here is no news.
    """
    stored = Alerts(store)
    told = await stored.told([watch.name], utc_now() - FOLLOWED_FOR)
    stories = await stories_of(store, told)
    by_story: dict[str | None, list[Alert]] = {}
    for alert in told:
        if alert.entry in stories:
            by_story.setdefault(stories[alert.entry][0].event, []).append(alert)
    new, updates = [], dict[str, list[str]]()
    for alerts in by_story.values():
        entries = stories[str(alerts[0].entry)]
        before = {mark for alert in alerts for mark in alert.reached or ()}
        reached = sorted(before | _reached(thresholds, entries))
        if (gained := sorted({*reached} - before)) and any(alert.reached is not None for alert in alerts):
            new.append(_alert(watch, alerts[0], entries, gained))
        updates |= {alert.id: reached for alert in alerts if alert.reached != reached}
    await stored.add(new)
    await stored.note_reached(updates)
    return len(new)


def _reached(thresholds: Escalation, entries: list[StoredEntry]) -> set[str]:
    best, spread = min(entry.best_rank for entry in entries), len({entry.source for entry in entries})
    ranks = {f"rank {rank}" for rank in thresholds.max_rank if best <= rank}
    return ranks | {f"sources {count}" for count in thresholds.min_sources if spread >= count}


def _alert(watch: Watch, first: Alert, entries: list[StoredEntry], gained: list[str]) -> Alert:
    top = min(entries, key=lambda entry: (entry.best_rank, entry.rank))
    sources = sorted({entry.source for entry in entries})
    news = []
    if any(mark.startswith("rank") for mark in gained):
        news.append(f"{'now' if top.rank == top.best_rank else 'reached'} #{top.best_rank} on {top.source}")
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
