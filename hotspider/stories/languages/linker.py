"""The process that joins Chinese and English stories, the latest first. `linking.py` starts it."""

import asyncio
import os
import pickle
import sys
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

import numpy as np

from hotspider.config.options import Options
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.leases import Leases
from hotspider.storage.meanings import Meanings
from hotspider.storage.store import Store, StoreFailure, open_store
from hotspider.storage.stories import Candidate, Counterparts, LaterStep, Pair, Stories
from hotspider.stories import grouping
from hotspider.stories.languages import model
from hotspider.stories.languages.encoder import Encoder, Vectors
from hotspider.stories.languages.linking import LEASE, setting_of
from hotspider.stories.languages.matching import SURE, LanguageSide, near_pairs
from hotspider.stories.summary import by_language
from hotspider.stories.window import Window
from hotspider.text.words import is_digest

_STEP, _STEP_STORIES = timedelta(hours=12), 10_000
_TITLES_PER_WRITE = 500
_BEGUN_WITHIN = timedelta(hours=24)
_NICENESS = 10


async def link_stories(store: Store, encoder: Encoder) -> None:
    """Link every story that waits for it. The caller holds the lease."""
    stories = Stories(store)
    while grown := await stories.waiting(LaterStep.LINK, _STEP, _STEP_STORIES):
        entries = await Window(store).around(grown.values())
        pairs = await _find_pairs(store, encoder, entries, grown)
        await Counterparts(store).replace(grown, {str(entry.event) for entry in entries}, pairs)
        sure = [pair for pair in pairs if pair.chance >= SURE]
        joined = await _join(store, sure) if sure else set()
        if done := {story: time for story, time in grown.items() if story not in joined}:
            await stories.mark_done(LaterStep.LINK, done)


async def _find_pairs(
    store: Store, encoder: Encoder, entries: list[Candidate], grown: Collection[str]
) -> list[Pair]:
    chinese, english = sides = [await asyncio.to_thread(LanguageSide, one, entries) for one in ("zh", "en")]
    if not (chinese.stories and english.stories):
        return []
    meanings = await _meanings(store, encoder, chinese.texts() | english.texts())
    for side in sides:
        side.learn(meanings)
    return await asyncio.to_thread(near_pairs, chinese, english, grown)


async def _meanings(store: Store, encoder: Encoder, texts: Collection[str]) -> dict[str, Vectors]:
    stored, name = Meanings(store), store.options.model
    packed = await stored.get(name, texts)
    missing = sorted((text for text in texts if text not in packed), key=len)
    for start in range(0, len(missing), _TITLES_PER_WRITE):
        batch = missing[start : start + _TITLES_PER_WRITE]
        vectors = await asyncio.to_thread(encoder.encode, batch)
        new = {text: vector.astype("<f2").tobytes() for text, vector in zip(batch, vectors, strict=True)}
        await stored.add(name, new)
        packed |= new
    return {text: np.frombuffer(vector, "<f2").astype(np.float32) for text, vector in packed.items()}


async def _join(store: Store, pairs: list[Pair]) -> set[str]:
    """Returns the ids of the joined stories, which must be compared anew.

    Grouping has gone on meanwhile. A story that was merged away is passed over: its heir waits its turn.
    """
    joined = set()
    async with Leases(store).wait_for(grouping.LEASE):
        for pair in pairs:
            members = await Entries(store).of_stories(pair[:2])
            if len(members) == 2 and _may_join(*members.values()):
                apart = await grouping.kept_apart(store, (entry.id for entry in members[pair.chinese]))
                if pair[:2] not in apart:
                    joined.add(
                        await grouping.merge(store, {story: len(own) for story, own in members.items()})
                    )
    await grouping.update_stories(store, wait=True)
    return joined


def _may_join(ours: list[StoredEntry], theirs: list[StoredEntry]) -> bool:
    """With a language in common, joining them would pull two stories of that language together.

    Two that began far apart are too often one subject, or one kind of accident, and not one happening.
    """
    first, second = (min(entry.first_seen for entry in own) for own in (ours, theirs))
    return (
        by_language(ours).keys().isdisjoint(by_language(theirs))
        and abs(first - second) <= _BEGUN_WITHIN
        and not any(is_digest(entry.title) for entry in (*ours, *theirs))
    )


def _load(name: str) -> Encoder:
    if not (folder := model.at_hand(name)):
        model.check_hub(name)
        folder = model.fetch(name)
    return Encoder(folder)


async def _run(options: Options) -> None:
    async with open_store(options) as store, Leases(store).hold(LEASE, options.lease) as held:
        try:
            if held:
                await link_stories(store, await asyncio.to_thread(_load, options.model))
                await Meanings(store).end_trouble()
        except StoreFailure:
            raise
        except (
            Exception
        ) as error:  # nobody reads this process's output, so the next reader of stories is told
            problem = (
                error
                if isinstance(error, model.NoModel)
                else model.NoModel(options.model, f"failed ({error!r})")
            )
            await Meanings(store).note_trouble(setting_of(options), str(problem))


if __name__ == "__main__":
    with suppress(AttributeError):  # Windows has no such call
        os.nice(_NICENESS)
    asyncio.run(_run(pickle.load(sys.stdin.buffer)))
