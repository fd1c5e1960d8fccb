"""Mends a list's stored history from its archive. What today's config cannot read is left as it is."""

import asyncio
from collections import Counter
from dataclasses import replace
from pathlib import Path

from hotspider.config.fields import BUILT_IN_TYPES
from hotspider.config.lists import ListSource
from hotspider.crawling.arrivals import make_storable, ranked
from hotspider.crawling.list_archive import ArchivedVisit, archived_visits
from hotspider.crawling.list_replay import Replay, Replayed
from hotspider.crawling.reparse import Outcome, Reparse, ThroughPipelines, is_same_time
from hotspider.errors import Cause, SourceError
from hotspider.items import Entry, Snapshot
from hotspider.scheduling.entry_identity import keep_keys, restore, value_of
from hotspider.storage.leases import Leases
from hotspider.storage.mending import Mending
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Store
from hotspider.storage.stories import Stories
from hotspider.storage.values import storable
from hotspider.trends.grouping import LEASE, sum_up
from hotspider.trends.periods import Period


class ListReparse(Reparse):
    def __init__(self, source: ListSource, files: list[Path], period: Period, *, dry_run: bool) -> None:
        super().__init__(files, period, dry_run=dry_run)
        self._source, self._replay = source, Replay(source)
        self._previous: Snapshot | None = None
        self._loose: list[str] = []
        self._current_keys: set[str] = set()

    async def run(self, store: Store, through_pipelines: ThroughPipelines) -> None:
        state = await SourceStates(store).get(self._source.name)
        self._loose = list(state.usual.loose_params) if state.usual else []
        if state.last_success and (last := await Mending(store).at_or_before(state.name, state.last_success)):
            self._current_keys = {entry.key for entry in last.entries}
        visits = archived_visits(self.files, self.damaged.append)
        while (visit := await asyncio.to_thread(next, visits, None)) and visit.taken_at < self.period.until:
            self._replay.note(visit)
            if visit.taken_at >= self.period.since:
                try:
                    self.outcomes.append(await self._mend(visit, Mending(store), through_pipelines))
                except SourceError as error:
                    self.outcomes.append(
                        Outcome(taken_at=visit.taken_at, outcome="unreadable", problem=error.message)
                    )
        if not self.dry_run:
            await _settle(store, self._source.name)

    async def _mend(
        self, visit: ArchivedVisit, mending: Mending, through_pipelines: ThroughPipelines
    ) -> Outcome:
        source, moment = self._source, visit.taken_at
        known = [await mending.at_or_before(source.name, moment), self._previous]
        nearest = max(filter(None, known), key=lambda snapshot: snapshot.taken_at, default=None)
        around = nearest.entries if nearest else []
        stored = around if nearest and nearest.taken_at == moment else []
        replayed = await asyncio.to_thread(self._replay.read, visit, stored)
        make_storable(replayed.entries, moment)
        old_keys = [entry.key for entry in stored]
        around = self._with_real_keys(around, replayed.entries)
        stored = around if stored else []
        self._loose = keep_keys(replayed.entries, around, source.key, self._loose) or self._loose
        entries = ranked(await through_pipelines(replayed.entries)) if replayed.entries else []
        _check_size(source, replayed, len(around), is_stored=bool(stored))
        if stored and not entries:
            raise SourceError(Cause.TOO_FEW_ROWS, f"No entry is left, where {len(stored)} are stored.")
        _keep_what_is_stored(entries, stored)
        self._previous = snapshot = Snapshot(source.name, moment, entries)
        outcome = _compare(snapshot, stored, old_keys)
        outcome.lacks_pages, outcome.lacks_details = replayed.lacks_pages, replayed.lacks_details
        is_to_write = outcome.outcome != "unchanged" and not self.dry_run
        if is_to_write and not await mending.put(snapshot, old_keys):
            raise SourceError(Cause.TOO_LARGE, "The snapshot is too large to store.")
        return outcome

    def _with_real_keys(self, known: list[Entry], read: list[Entry]) -> list[Entry]:
        """While its link was lost an entry went by its title, and so may be stored twice.

        One that is still on the list keeps that key, since watches would take a new one for news.
        """
        titles, taken = Counter(entry.title for entry in read), {entry.key for entry in known}
        real = {
            entry.title: entry.key
            for entry in read
            if titles[entry.title] == 1 and entry.key not in taken and entry.title not in self._current_keys
        }
        return [replace(entry, key=real.get(entry.key, entry.key)) for entry in known]


def _check_size(source: ListSource, replayed: Replayed, usual: int, *, is_stored: bool) -> None:
    """A wall, or an old layout that today's selectors half match, must not pass for the list."""
    found, usual = len(replayed.entries) + replayed.filtered, min(usual, source.limit or usual)
    # Where nothing is stored, the first pages are better than none.
    least = (usual if is_stored else 0) if replayed.lacks_pages else usual / 2
    if found < least:
        raise SourceError(Cause.TOO_FEW_ROWS, f"It gives {found} rows, where the list had {usual}.")


def _keep_what_is_stored(entries: list[Entry], stored: list[Entry]) -> None:
    """A selector that was mended for a new layout may find nothing in the old one."""
    restore(entries, stored, _field_names(stored))
    by_key = {entry.key: entry for entry in stored}
    for entry in entries:
        if old := by_key.get(entry.key):
            if is_same_time(entry.published, old.published):
                entry.published = old.published
            entry.extra |= {
                name: one for name, one in old.extra.items() if is_same_time(entry.extra.get(name), one)
            }


def _field_names(entries: list[Entry]) -> list[str]:
    return [*BUILT_IN_TYPES, *dict.fromkeys(name for entry in entries for name in entry.extra)]


def _compare(snapshot: Snapshot, stored: list[Entry], old_keys: list[str]) -> Outcome:
    entries, old = snapshot.entries, {entry.key: entry for entry in stored}
    outcome = Outcome(taken_at=snapshot.taken_at, outcome="unchanged", rows=len(entries))
    outcome.rows_added = sum(entry.key not in old for entry in entries)
    outcome.rows_removed = len(old) - (len(entries) - outcome.rows_added)
    changed, names = Counter[str](), _field_names(entries)
    for entry in entries:
        if not (before := old.get(entry.key)):
            outcome.example = outcome.example or entry.title
            continue
        values = [(name, value_of(before, name), value_of(entry, name)) for name in names]
        for name, was, now in (*values, ("rank", before.rank, entry.rank)):
            if was != now and was != storable(now):
                changed[name] += 1
                outcome.example = (
                    outcome.example or f"{entry.title}: {name} {'(none)' if was is None else was} → {now}"
                )
    changed += Counter({"key": len(old.keys() - set(old_keys))})
    outcome.fields = dict(changed)
    if changed or outcome.rows_added or outcome.rows_removed:
        outcome.outcome = "mended" if stored else "added"
    return outcome


async def _settle(store: Store, source: str) -> None:
    """Bring the entries of mended snapshots up to date, and the stories that they are in."""
    mending = Mending(store)
    while True:
        async with Leases(store).hold(LEASE, store.options.lease) as held:
            if held:
                while work := await mending.unsettled(source):
                    await Stories(store).mark_stale(work.story_ids)
                    await mending.settle(work)
                return await sum_up(store)
        await asyncio.sleep(0.2)
