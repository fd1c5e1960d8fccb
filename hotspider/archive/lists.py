"""Mends a list's stored history from its archive. What today's config cannot read is left as it is."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from cachetools import LRUCache

from hotspider.archive.list_records import ArchivedVisit, archived_visits
from hotspider.archive.reparse import Outcome, Reparse, ThroughPipelines, is_same_time
from hotspider.config.fields import BUILT_IN_TYPES
from hotspider.config.lists import Follow, ListSource
from hotspider.config.templates import TemplateContext
from hotspider.errors import Cause, SourceError
from hotspider.health.lists import forget_stuck_heat, is_mostly_wall
from hotspider.items import Entry, Snapshot, utc_now
from hotspider.lists.identity import keep_keys, restore, value_of
from hotspider.lists.reading import PAST_THE_END, ListReader
from hotspider.lists.requests import RequestRole, details_url
from hotspider.messages import Reply
from hotspider.parsing.rows import DocumentRow
from hotspider.storage.leases import Leases
from hotspider.storage.repairs import Repairs
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Store
from hotspider.storage.stories import Stories
from hotspider.storage.values import storable
from hotspider.stories.grouping import LEASE, sum_up
from hotspider.trends.scope import Period
from hotspider.visits.arrivals import make_storable, ranked

_REMEMBERED_BYTES = 256 * 2**20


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
        if state.last_success and (last := await Repairs(store).at_or_before(state.name, state.last_success)):
            self._current_keys = {entry.key for entry in last.entries}
        visits = archived_visits(self.files, self.damaged.append)
        while (visit := await asyncio.to_thread(next, visits, None)) and visit.taken_at < self.period.until:
            self._replay.note(visit)
            if visit.taken_at >= self.period.since:
                try:
                    self.outcomes.append(await self._mend(visit, Repairs(store), through_pipelines))
                except SourceError as error:
                    self.outcomes.append(
                        Outcome(taken_at=visit.taken_at, outcome="unreadable", problem=error.message)
                    )
        if not self.dry_run:
            await _settle(store, self._source.name)

    async def _mend(
        self, visit: ArchivedVisit, mending: Repairs, through_pipelines: ThroughPipelines
    ) -> Outcome:
        source, moment = self._source, visit.taken_at
        known = [await mending.at_or_before(source.name, moment), self._previous]
        nearest = max(filter(None, known), key=lambda snapshot: snapshot.taken_at, default=None)
        around = nearest.entries if nearest else []
        stored = around if nearest and nearest.taken_at == moment else []
        replayed = await self._replay.read(visit, stored)
        make_storable(replayed.entries, moment)
        if is_mostly_wall(replayed.entries):
            raise SourceError(Cause.LOGIN, "Its rows are the menu of a login page.")
        forget_stuck_heat(source, replayed.entries, around)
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


@dataclass(frozen=True)
class Replayed:
    entries: list[Entry]
    filtered: int
    """How many rows `keep` and `drop` left out."""
    lacks_pages: bool
    """The visit stopped before the pages that today's config would have gone on to."""
    lacks_details: int
    """The rows whose follow-up is not in the archive."""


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
    mending = Repairs(store)
    async with Leases(store).wait_for(LEASE):
        while work := await mending.unsettled(source):
            await Stories(store).mark_stale(work.story_ids)
            await mending.settle(work)
        await sum_up(store)


class Replay:
    """A visit may rest on earlier ones, for a 304 or for details, so `note` must be given each in order."""

    def __init__(self, source: ListSource) -> None:
        self._source = source
        self._attempts: list[list[tuple[str, Reply]]] = []
        self._read_at = utc_now()
        self._details: LRUCache[str, tuple[datetime, Reply]]
        self._details = LRUCache(
            _REMEMBERED_BYTES, lambda one: min(len(one[1].body) + 1000, _REMEMBERED_BYTES)
        )

    def note(self, visit: ArchivedVisit) -> None:
        attempts: list[list[tuple[str, Reply]]] = []  # `render: auto` may have tried twice
        for step, url, reply in visit.replies:
            if step is RequestRole.FIRST_PAGE:
                attempts.insert(0, [(url, reply)])
            elif step is RequestRole.NEXT_PAGE:
                attempts[0].append((url, reply))
            elif 200 <= reply.status < 300:
                self._details[url] = (visit.taken_at, reply)
        _, first = attempts[0][0]
        if first.status != 304:
            self._attempts, self._read_at = attempts, visit.read_at

    async def read(self, visit: ArchivedVisit, stored: list[Entry]) -> Replayed:
        """The visit that was noted last. Raises SourceError."""
        errors = []
        for pages in self._attempts:
            try:
                return await self._read(visit, pages, stored)
            except SourceError as error:
                errors.append(error)
        raise (
            errors[0]
            if errors
            else SourceError(Cause.HTTP, "It is a 304, for a page older than the archive.")
        )

    async def _read(
        self, visit: ArchivedVisit, pages: list[tuple[str, Reply]], stored: list[Entry]
    ) -> Replayed:
        source, context = self._source, self._source.template_context(self._read_at)
        reader, lacks_pages, lacks_details = ListReader(source, self._read_at, context), False, 0

        async def next_page(index: int) -> tuple[str, Reply] | None:
            nonlocal lacks_pages
            for asked, reply in pages[index : index + 1]:
                if 200 <= reply.status < 300 or reply.status in PAST_THE_END:
                    return asked, reply
            lacks_pages = True
            return None

        asked, first = pages[0]
        await reader.read_pages(asked, first, next_page)
        for row in reader.extractor.rows:
            if source.follow and not await self._add_details(reader, source.follow, row, context, visit):
                reader.extractor.add_known_details(row, stored)
                lacks_details += row.values.keys().isdisjoint(source.follow.fields)
        extraction = await reader.finish(first)
        return Replayed(extraction.entries, extraction.filtered, lacks_pages, lacks_details)

    async def _add_details(
        self,
        reader: ListReader,
        follow: Follow,
        row: DocumentRow,
        context: TemplateContext,
        visit: ArchivedVisit,
    ) -> bool:
        with suppress(SourceError, KeyError):
            url = details_url(follow, row, context)
            fetched_at, reply = self._details[context.mask(url)]
            heat = row.values.get("heat")
            await reader.read_details(row, url, reply)
            # An earlier visit's heat would pass for a measurement, where the file has not asked for that.
            if fetched_at != visit.taken_at and not follow.refresh and heat is None:
                row.values.pop("heat", None)
            return True
        return False
