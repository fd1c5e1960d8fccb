"""Decides which story each new entry joins, and which thread each story that has grown."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from hotspider.storage.entries import entry_id
from hotspider.storage.stories import Candidate
from hotspider.storage.threads import Threading
from hotspider.trends.kinship import Kinship
from hotspider.trends.linkage import Groups
from hotspider.trends.similarity import Similarity

_STORY_THRESHOLD, _STORY_SIZE_POWER = 0.095, 0.75
_THREAD_THRESHOLD, _THREAD_SIZE_POWER = 0.16, 0.75
_OLDER_STORY = 0.5  # at 1, a subject that runs for a week falls apart
_RELATED_THRESHOLD, _MOST_RELATED = 0.12, 5


def regroup(entries: Sequence[Candidate], sizes: Mapping[str, int]) -> list[str]:
    """The story of each entry. Stories are joined, and never split.

    `sizes` counts all members of the known stories. Those that are too old to be among `entries` are
    like nothing, so the longer a story has gone on, the harder it is to join.
    A new story takes the id of its first entry; of two known stories, the larger keeps its id.
    """
    labels = [entry.event or entry.id for entry in entries]
    names = sorted(dict.fromkeys(labels), key=lambda name: -sizes.get(name, 0))
    numbers = {name: number for number, name in enumerate(names)}
    of_entry = np.array([numbers[label] for label in labels])
    groups = Groups(
        Similarity(entries, of_entry), of_entry, [sizes.get(n, 1) for n in names], _STORY_SIZE_POWER
    )
    groups.grow({numbers[entry.id] for entry in entries if not entry.event}, _STORY_THRESHOLD)
    return [names[group] for group in groups.of_item]


def rethread(
    entries: Sequence[Candidate], threads: Mapping[str, str], sizes: Mapping[str, int], grown: Collection[str]
) -> Threading:
    """Take the `grown` stories out of their `threads`, and place them anew: they now say more.

    A thread keeps its id for as long as any of its stories stay together. `sizes` counts all the stories of
    each. As in `regroup`, the old ones make it harder to join, or it would drift from subject to subject.
    """
    ids = list(dict.fromkeys(str(entry.event) for entry in entries))
    places = {story: place for place, story in enumerate(ids)}
    kinship = Kinship(entries, np.array([places[str(entry.event)] for entry in entries]))
    settled = {story: threads[story] for story in ids if story in threads and story not in grown}
    names, of_story, at_hand = np.unique(
        [settled.get(one, one) for one in ids], return_inverse=True, return_counts=True
    )
    older = Counter(sizes) - Counter(threads.values())
    weights = at_hand + _OLDER_STORY * np.array([older[name] for name in names.tolist()])
    groups = Groups(kinship, of_story, weights.tolist(), _THREAD_SIZE_POWER)
    groups.grow([of_story[places[story]] for story in ids if story in grown], _THREAD_THRESHOLD)

    members = defaultdict(list)
    for story, group in zip(ids, groups.of_item, strict=True):
        members[group].append(story)
    result, taken = Threading(), set(settled.values())
    for stories in sorted(members.values(), key=len, reverse=True):
        if any(story in grown for story in stories):
            held = [settled[story] for story in stories if story in settled]
            left = [threads[story] for story in stories if story in threads and threads[story] not in taken]
            thread = (
                max(known, key=known.count) if (known := held or left) else entry_id("", " ".join(stories))
            )
            taken.add(thread)
            result.threads |= {story: thread for story in stories if len(stories) > 1 or left}
            result.merges |= {other: thread for other in held if other != thread}
    for story in places.keys() & grown:
        others, likeness = kinship.neighbours(places[story])
        is_apart = groups.of_item[others] != groups.of_item[places[story]]
        related = others[is_apart & (likeness >= _RELATED_THRESHOLD)][:_MOST_RELATED]
        result.related[story] = [ids[other] for other in related]
    return result
