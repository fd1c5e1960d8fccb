"""Decides which story each new entry joins, and which stories it shows to be one."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from hotspider.storage.stories import Candidate
from hotspider.trends.similarity import Indices, Similarity, Values

_THRESHOLD = 0.095
# 1 would be average linkage. A little less lets the many wordings of a big story come together.
_SIZE_POWER = 0.75
_MAX_WAITS = 5


def regroup(entries: Sequence[Candidate], sizes: Mapping[str, int]) -> list[str]:
    """The story of each entry. Stories are joined, the likeliest pair first, and never split.

    `sizes` counts all members of the known stories. Those that are too old to be among `entries` are
    like nothing, so the longer a story has gone on, the harder it is to join.
    A new story takes the id of its first entry; of two known stories, the larger keeps its id.
    """
    labels = [entry.event or entry.id for entry in entries]
    names = sorted(dict.fromkeys(labels), key=lambda name: -sizes.get(name, 0))
    numbers = {name: number for number, name in enumerate(names)}
    groups = _Groups(
        entries, np.array([numbers[label] for label in labels]), [sizes.get(n, 1) for n in names]
    )
    changed = {numbers[entry.id] for entry in entries if not entry.event}
    queue = sorted((-groups.nearest(group)[0], group) for group in changed)
    waits: Counter[int] = Counter()
    while queue and -queue[0][0] >= _THRESHOLD:
        promised, group = heapq.heappop(queue)
        if not groups.members[group]:
            continue
        linkage, other = groups.nearest(group)
        # If its partner has changed since, it queues again, but not each time: a thousand copies all would.
        waits[group] += 1
        if linkage >= (-promised if waits[group] <= _MAX_WAITS else _THRESHOLD):
            group = groups.join(group, other)
            linkage, _ = groups.nearest(group)
        heapq.heappush(queue, (-linkage, group))
    return [names[group] for group in groups.of_entry]


class _Groups:
    def __init__(self, entries: Sequence[Candidate], of_entry: Indices, sizes: list[int]) -> None:
        self.of_entry = of_entry
        self.members: list[list[int]] = [[] for _ in sizes]
        for entry, group in enumerate(of_entry):
            self.members[group].append(entry)
        self._sizes = np.maximum(sizes, np.bincount(of_entry))
        self._similarity = Similarity(entries, of_entry)
        self._links: dict[int, tuple[Indices, Values]] = {}

    def nearest(self, group: int) -> tuple[float, int]:
        """The strongest linkage to another group, and that group."""
        entries, likeness = self._links_of(group)
        others, totals = _summed([(self.of_entry[entries], likeness)])
        linkage = (others != group) * totals / (self._sizes[others] * self._sizes[group]) ** _SIZE_POWER
        return (float(linkage.max()), int(others[linkage.argmax()])) if len(others) else (0.0, group)

    def join(self, one: int, other: int) -> int:
        kept, gone = sorted((one, other))
        self._links[kept] = _summed([self._links_of(kept), self._links_of(gone)])
        self.of_entry[self.members[gone]] = kept
        self._sizes[kept] += self._sizes[gone]
        self.members[kept] += self.members[gone]
        self.members[gone] = []
        del self._links[gone]
        return kept

    def _links_of(self, group: int) -> tuple[Indices, Values]:
        """Entries that are like the group's members, and the sum of each one's likeness to them."""
        if group not in self._links:
            links = [self._similarity.neighbours(entry) for entry in self.members[group]]
            self._links[group] = links[0] if len(links) == 1 else _summed(links)
        return self._links[group]


def _summed(parts: list[tuple[Indices, Values]]) -> tuple[Indices, Values]:
    keys, position = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
    return keys, np.bincount(position, np.concatenate([values for _, values in parts])).astype(float)
