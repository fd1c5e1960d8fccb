"""Corrections of the grouping: joining two stories, keeping two apart, and taking titles out of one.

A later correction replaces an earlier one, except that a model's never replaces an editor's.
"""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from hotspider.errors import Translatable, UsageError
from hotspider.items import utc_now
from hotspider.storage.corrections import Author, Correction, Corrections
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.leases import Leases
from hotspider.storage.revisions import Revisions
from hotspider.storage.store import Store
from hotspider.storage.stories import Stories
from hotspider.stories.grouping import LEASE, merge, sum_up, update_stories
from hotspider.stories.summary import headline

_Members = tuple[str, list[StoredEntry]]
"""A story's id, and some of its entries."""


class Decision(NamedTuple):
    """A correction, as seen from one of its stories. The last three fields tell of its other side."""

    is_same: bool
    by: Author
    at: datetime
    story: str
    title: str
    entries: list[str]


class Overruled(UsageError):
    """An editor has said otherwise."""


async def join(store: Store, story_id: str, other_id: str, *, by: Author) -> str:
    """Make two stories one, as when a counterpart is confirmed. Returns its id."""
    async with Leases(store).wait_for(LEASE):
        ours, theirs = await _members(store, story_id), await _members(store, other_id)
        if ours[0] == theirs[0]:
            return ours[0]
        await _record(store, ours, theirs, by, is_same=True)
        kept = await merge(store, {name: len(entries) for name, entries in (ours, theirs)})
    await update_stories(store, wait=True)
    return kept


async def keep_apart(store: Store, story_id: str, other_id: str, *, by: Author) -> None:
    """Two stories are never joined or offered as counterparts again."""
    async with Leases(store).wait_for(LEASE):
        ours, theirs = await _members(store, story_id), await _members(store, other_id)
        if ours[0] == theirs[0]:
            raise UsageError(Translatable("These are one story by now. Take titles out of it instead."))
        await _record(store, ours, theirs, by, is_same=False)


async def take_out(store: Store, story_id: str, entry_ids: Collection[str], *, by: Author) -> str:
    """Make a story of these entries, and of those with the very same title. Returns its id."""
    stories = Stories(store)
    async with Leases(store).wait_for(LEASE):
        story_id, entries = await _members(store, story_id)
        titles = {entry.title for entry in entries if entry.id in entry_ids}
        leaving = [entry for entry in entries if entry.title in titles]
        staying = [entry for entry in entries if entry.title not in titles]
        if not leaving:
            raise UsageError(Translatable("That title is not in this story any more."))
        if not staying:
            raise UsageError(Translatable("A story must keep at least one title."))
        new_id = secrets.token_hex(10)
        await _record(store, (story_id, staying), (new_id, leaving), by, is_same=False)
        await stories.split(story_id, new_id, _ids(leaving))
        await sum_up(store)
    await update_stories(store, wait=True)
    return new_id


async def decisions_on(store: Store, story_id: str) -> list[Decision]:
    """The corrections in force that concern a story, oldest first."""
    story_id, entries = await _members(store, story_id)
    own, decisions = set(_ids(entries)), []
    for one in await Corrections(store).of_entries(own):
        side = one.theirs if one.is_same or not own.isdisjoint(one.ours) else one.ours
        named = (await Entries(store).get(side)).values()
        if others := [entry for entry in named if (entry.event == story_id) == one.is_same]:
            story = str(others[0].event)
            decisions.append(Decision(one.is_same, one.by, one.at, story, headline(others), _ids(others)))
    return decisions


async def _members(store: Store, story_id: str) -> _Members:
    story = await Stories(store).get(story_id)
    if not story or not (entries := (await Entries(store).of_stories([story.id])).get(story.id)):
        raise UsageError(Translatable("There is no such story."))
    return story.id, entries


async def _record(store: Store, ours: _Members, theirs: _Members, by: Author, *, is_same: bool) -> None:
    corrections, some, others = Corrections(store), _ids(ours[1]), _ids(theirs[1])
    earlier = await corrections.of_entries(some)
    contradicted = [one for one in earlier if one.is_same != is_same and one.divides(some, others)]
    if by != "editor" and any(one.by == "editor" for one in contradicted):
        raise Overruled(Translatable("An editor has decided otherwise."))
    correction = Correction(
        id=secrets.token_hex(10),
        is_same=is_same,
        ours=some,
        theirs=others,
        story=ours[0],
        other=theirs[0],
        by=by,
        at=utc_now(),
    )
    await corrections.add(correction, [_narrowed(one, correction) for one in contradicted])
    await Revisions(store).note(min(entry.first_seen for entry in (*ours[1], *theirs[1])))


def _narrowed(earlier: Correction, later: Correction) -> Correction:
    """What still holds of a correction that a later one contradicts."""
    moved = {*later.theirs, *(later.ours if later.is_same else ())}
    ours, theirs = ([one for one in side if one not in moved] for side in (earlier.ours, earlier.theirs))
    if later.is_same:  # the joined story stays apart from whatever is left of a side
        return replace(earlier, ours=ours) if ours else replace(earlier, theirs=theirs)
    return replace(earlier, ours=ours, theirs=theirs)


def _ids(entries: Iterable[StoredEntry]) -> list[str]:
    return [entry.id for entry in entries]
