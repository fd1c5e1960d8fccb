"""Where an alert's entry stands as it is sent, which may be hours after it was found."""

from dataclasses import dataclass
from typing import NamedTuple

from hotspider.storage.alerts import Alert, Alerts
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.store import Store
from hotspider.storage.watches import CrawlResults

_UNRANKED = 10**9


class Place(NamedTuple):
    best: int
    rank: int
    source: str

    def __str__(self) -> str:
        return f"{self.source} #{self.rank}" + (f" (best #{self.best})" if self.best < self.rank else "")


@dataclass(frozen=True, slots=True)
class Standing:
    places: list[Place]
    """Of the entry and of those that were folded into it, best first."""
    story_at: Place | None = None
    """Of its story, if that has done better under another title."""
    order: tuple[int, int, str] = (_UNRANKED, 0, "")


async def stories_of(store: Store, alerts: list[Alert]) -> dict[str, list[StoredEntry]]:
    """By each alert's entry, the entries of its story. Stories are brought up to date first."""
    entries = [alert.entry for alert in alerts if alert.entry]
    if not entries:
        return {}
    from hotspider.trends.grouping import update_stories

    await update_stories(store, wait=True)
    return await CrawlResults(store).stories(entries)


async def standings(store: Store, alerts: list[Alert], *, with_stories: bool) -> dict[str, Standing]:
    """By each alert's id. In their `order`, outages lead, then the best placed, a story's together."""
    folded = await Alerts(store).folded_into(alerts)
    own = {alert.id: [one.entry or "" for one in (alert, *folded.get(alert.id, ()))] for alert in alerts}
    entries = await Entries(store).get({entry for ids in own.values() for entry in ids})
    stories = await stories_of(store, alerts) if with_stories else {}
    found = {}
    for alert in alerts:
        places = sorted(_place(entries[entry]) for entry in own[alert.id] if entry in entries)
        if not places:
            found[alert.id] = Standing([], order=(0 if alert.kind == "failure" else _UNRANKED, 0, ""))
            continue
        story = stories.get(alert.entry or "", [])
        best = min([places[0], *(_place(entry) for entry in story if entry.last_seen >= alert.seen_at)])
        spread = max(len(places), len({entry.source for entry in story}))
        order = (best.best, -spread, str(story[0].event) if story else "")
        found[alert.id] = Standing(places, best if best.best < places[0].best else None, order)
    return found


def _place(entry: StoredEntry) -> Place:
    return Place(entry.best_rank, entry.rank, entry.source)
