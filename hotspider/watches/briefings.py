"""Puts each watch's briefings in the outbox when they fall due."""

import logging
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice

from hotspider.config.briefings import Slot
from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alerts
from hotspider.storage.store import Store
from hotspider.storage.watches import WatchStates
from hotspider.trends.periods import Period
from hotspider.watches.delivery import message_id, queue_message

logger = logging.getLogger(__name__)

MOST_MISSED = 7
"""A briefing also covers the periods of so many that were missed while no crawl ran."""


async def queue_briefings(store: Store, catalogue: Catalogue) -> float | None:
    """Returns the seconds until the next is due. Daily and weekly ones each keep their own count."""
    watches = [watch for watch in catalogue.watches.values() if watch.enabled and watch.briefing]
    if not watches:
        return None
    progress, zone = WatchStates(store), store.options.zone
    states, now = await progress.all(), await progress.clock()
    coming = []
    for watch in watches:
        for kind, slots in schedules(watch).items():
            if watch.name in states and next(slot_times(slots, now, zone)) > states[watch.name].started_at:
                await _queue(
                    store,
                    catalogue,
                    watch,
                    kind,
                    list(islice(slot_times(slots, now, zone), MOST_MISSED + 2)),
                    now,
                )
            coming.append(next(slot_times(slots, now, zone, ahead=True)))
    return max(0, (min(coming) - await progress.clock()).total_seconds())


def schedules(watch: Watch) -> dict[str, list[Slot]]:
    kinds: dict[str, list[Slot]] = {}
    for slot in watch.briefing.at if watch.briefing else ():
        kinds.setdefault("daily" if slot.weekday is None else "weekly", []).append(slot)
    return kinds


def slot_times(
    slots: Sequence[Slot], now: datetime, zone: tzinfo, *, ahead: bool = False
) -> Iterator[datetime]:
    """Without end: those up to `now`, the latest first, or else those `ahead`, the earliest first."""
    day = now.astimezone(zone).date()
    while True:
        times = {datetime.combine(day, one.at, zone) for one in slots if one.weekday in (None, day.weekday())}
        moments = sorted((moment.astimezone(UTC) for moment in times), reverse=not ahead)
        yield from (moment for moment in moments if (moment > now) == ahead)
        day += timedelta(days=1 if ahead else -1)


async def _queue(
    store: Store, catalogue: Catalogue, watch: Watch, kind: str, times: list[datetime], now: datetime
) -> None:
    """The briefing for the first of `times`, unless it has been made. The stored ones are the only record."""
    keys = [f"{kind} briefing {moment.isoformat()}" for moment in times]
    made = await Alerts(store).known(message_id(watch, key) for key in keys)
    if message_id(watch, keys[0]) in made:
        return

    from hotspider.watches.briefing_text import write_briefing

    last = max(made.values(), default=None)
    written = await write_briefing(
        store, catalogue, watch, Period(last or times[1], now), marks_new=bool(last)
    )
    await queue_message(
        store, watch, keys[0], title=written.title, text=written.text, html=written.html, at=now
    )
    logger.info("Watch %s: made its %s briefing.", watch.name, kind)
