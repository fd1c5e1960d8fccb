"""Decides which story each new entry joins, and which thread each story that has grown."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from struct import Struct

import numpy as np

from hotspider.storage.entries import entry_id
from hotspider.storage.stories import Candidate, Threading
from hotspider.stories.linkage import Groups, Indices, Links, Postings, Values, largest, numbered
from hotspider.stories.similarity import Similarity
from hotspider.stories.window import WINDOW
from hotspider.text.words import (
    Word,
    english_names,
    has_chinese,
    is_digest,
    rarity,
    speaker_end,
    without_publisher,
    words,
)

_AT_A_TIME = timedelta(hours=6)
_STORY_THRESHOLD, _STORY_SIZE_POWER = 0.19, 1
_THREAD_THRESHOLD, _THREAD_SIZE_POWER = 0.15, 0.9
_OLDER_STORY = 0.5  # at 1, a subject that runs for a week falls apart
_RELATED_THRESHOLD, _MOST_RELATED = 0.12, 5

_NAME, _VERB, _SPEAKER, _CHARACTER, _PAIR = 1.5, 0.35, 0.3, 0.3, 0.7  # against 1 for a noun
_ENGLISH, _ENGLISH_NAME = 0.45, 0.85
_FEWEST_STORIES = 5  # a word that only two stories share is more often chance than their subject
_MOST_STORIES = 20  # and one of many more, such as AI, is a whole field
_KNOWN_NAME, _NEW_NAME = 10, 40  # one of more stories is always in the news. A new one is in no dictionary
_COINAGE = 2.0
_BOTH = 0.8  # or a story in two languages would count a shared name twice
_SMALLEST_CORPUS = 1000
_LENGTH_POWER, _SHORTEST = 0.7, 0.7
_COMMON_RARITY = 0.93
_LATIN_DOUBT, _COMMON_DOUBT = 0.6, 0.5
_SMALLER_POWER, _LARGER_POWER = 0.3, -0.15  # a lone title says little, and a big story is near to many
_FADING_HOURS = 200
_ANY = 1e-12

_TERM = np.dtype([("hash", np.int64), ("weight", np.float32), ("is_latin", bool), ("rarity", np.float32)])
_pack = Struct("=qf?f").pack


def regroup_in_turn(
    entries: Sequence[Candidate], sizes: Mapping[str, int], apart: Iterable[tuple[str, str]]
) -> list[str]:
    """As `regroup`, a few hours at a time, or the words of a big story that is not yet one would seem common.

    Give the entries in order of arrival.
    """
    sizes, apart = dict(sizes), list(apart)
    while new := [entry.first_seen for entry in entries if not entry.event]:
        last = new[bisect_right(new, new[0] + _AT_A_TIME) - 1]
        since, until = new[0] - WINDOW, last + WINDOW
        near = [
            one
            for one in entries
            if (since <= one.first_seen < until if one.event else one.first_seen <= last)
        ]
        outcome = zip(near, regroup(near, sizes, apart), strict=True)
        heirs = {entry.event or entry.id: story for entry, story in outcome if entry.event != story}
        for old, story in heirs.items():
            sizes[story] = sizes.get(story, 1) + (sizes.pop(old, 1) if old != story else 0)
        apart = [(heirs.get(one, one), heirs.get(other, other)) for one, other in apart]
        entries = [
            one._replace(event=heirs[old]) if (old := one.event or one.id) in heirs else one
            for one in entries
        ]
    return [str(entry.event) for entry in entries]


def regroup(
    entries: Sequence[Candidate], sizes: Mapping[str, int], apart: Iterable[tuple[str, str]] = ()
) -> list[str]:
    """The story of each entry. Stories are joined, unless they are to stay `apart`, and never split.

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
    groups.keep_apart(
        (numbers[one], numbers[other]) for one, other in apart if {one, other} <= numbers.keys()
    )
    groups.grow({numbers[entry.id] for entry in entries if not entry.event}, _STORY_THRESHOLD)
    return [names[group] for group in groups.of_item]


def rethread(
    entries: Sequence[Candidate],
    threads: Mapping[str, str],
    sizes: Mapping[str, int],
    grown: Collection[str],
    apart: Iterable[tuple[str, str]] = (),
) -> Threading:
    """Take the `grown` stories out of their `threads`, and place them anew: they now say more.

    A thread keeps its id for as long as any of its stories stay together. `sizes` counts all the stories of
    each. As in `regroup`, the old ones make it harder to join, or it would drift from subject to subject.
    """
    ids = list(dict.fromkeys(str(entry.event) for entry in entries))
    places = {story: place for place, story in enumerate(ids)}
    similarity = StorySimilarity(entries, np.array([places[str(entry.event)] for entry in entries]))
    settled = {story: threads[story] for story in ids if story in threads and story not in grown}
    at_hand, older = Counter(settled.get(one, one) for one in ids), Counter(sizes) - Counter(threads.values())
    numbers = {name: number for number, name in enumerate(sorted(at_hand))}
    of_story = np.array([numbers[settled.get(one, one)] for one in ids])
    weights = [at_hand[name] + _OLDER_STORY * older.get(name, 0) for name in numbers]
    groups = Groups(similarity, of_story, weights, _THREAD_SIZE_POWER)
    groups.keep_apart(
        (of_story[places[one]], of_story[places[other]])
        for one, other in apart
        if {one, other} <= places.keys()
    )
    groups.grow([groups.of_item[places[story]] for story in ids if story in grown], _THREAD_THRESHOLD)

    members, changed = defaultdict(list), {groups.of_item[places[story]] for story in places.keys() & grown}
    for story, group in zip(ids, groups.of_item, strict=True):
        if group in changed:
            members[group].append(story)
    result, taken = Threading(), set(settled.values())
    for stories in sorted(members.values(), key=len, reverse=True):
        held = [settled[story] for story in stories if story in settled]
        left = [threads[story] for story in stories if story in threads and threads[story] not in taken]
        thread = max(known, key=known.count) if (known := held or left) else entry_id("", " ".join(stories))
        taken.add(thread)
        result.threads |= {story: thread for story in stories if len(stories) > 1 or left}
        result.merges |= {other: thread for other in held if other != thread}
    for story in places.keys() & grown:
        own = groups.of_item[places[story]]
        result.related[story] = [
            ids[other]
            for other, likeness in groups.neighbours(places[story])
            if likeness >= _RELATED_THRESHOLD and groups.of_item[other] != own
        ][:_MOST_RELATED]
    return result


@lru_cache(maxsize=25_000)
def _terms(folded: str) -> bytes:
    """A title's words, and pairs of them, since a new name is cut in pieces. Packed, for the cache's sake."""
    if is_digest(folded):
        return b""
    terms: dict[str, tuple[float, bool, float]] = {}
    news, in_chinese = speaker_end(folded), has_chinese(folded)
    last, last_end, last_weight, was_chinese = "", 0, 0.0, False
    for word in words(without_publisher(folded)):
        text, start, end, is_chinese, is_grammar, is_number, tag = word
        if is_grammar or is_number:
            continue
        weight = rarity(text) ** 2 if is_chinese else 1
        weight *= _NAME if word.is_name else _VERB if word.is_verb else 1
        weight *= _SPEAKER if end <= news else 1
        terms[text] = weight * (_CHARACTER if len(text) == 1 else 1), not is_chinese, _rarity(word)
        if last and start - last_end <= (not is_chinese):
            pair, is_latin = last + text, not (is_chinese or was_chinese)
            # A word with one more character on its end, such as 斩杀线, is how most new words are made.
            is_coinage = is_chinese and len(pair) == 3 and len(text) == 1 and tag[0] == "n"
            rare = min(rarity(pair), rarity(last) if is_coinage else 1) if is_coinage or len(pair) == 2 else 0
            terms[pair] = (
                _COINAGE if is_coinage and end > news else _PAIR * max(weight, last_weight),
                is_latin,
                rare,
            )
        last, last_end, last_weight, was_chinese = text, end, weight, is_chinese
    # The languages share no term: AG is a team in one, and an attorney general in the other.
    return b"".join([_pack(hash((term, in_chinese)), *rest) for term, rest in terms.items()])


def _rarity(word: Word) -> float:
    """1 for a word that no dictionary has. An everyday word must be rarer than a name to count as rare."""
    if len(word.text) == 1:
        return 0
    return rarity(word.text) ** (1 if word.is_name else 3) if word.is_chinese else 1


class StorySimilarity:
    """A story is the mean of its titles' terms, weighed by how few stories have each."""

    def __init__(self, entries: Sequence[Candidate], stories: Indices) -> None:
        """`stories` has the number of each entry's story."""
        packed = [_terms(entry.folded) for entry in entries]
        found = np.frombuffer(b"".join(packed), _TERM)
        owner = np.repeat(np.arange(len(entries)), [len(one) // _TERM.itemsize for one in packed])
        is_chinese = np.array([has_chinese(entry.folded) for entry in entries], bool)
        sizes = np.bincount(stories)
        self.chinese: Values = np.bincount(stories, is_chinese) / sizes
        self._hours = np.bincount(stories, [entry.first_seen.timestamp() / 3600 for entry in entries]) / sizes

        # Each language of a story is a side, and is weighed by itself.
        sides = 2 * stories + is_chinese
        titles = np.bincount(sides, minlength=2)
        hashes, term = numbered(found["hash"].copy())
        first = np.full(len(hashes), len(term))
        np.minimum.at(first, term, np.arange(len(term)))
        names = [hash((name, False)) for name in english_names(one.title for one in entries)]
        is_name = np.isin(hashes, names)[term]
        share = found["weight"] / titles[sides[owner]]
        cells, cell = numbered(sides[owner] * len(hashes) + term)
        weight = np.bincount(cell, share).astype(float)
        telling = np.bincount(
            cell, share * np.where(is_chinese[owner], 1, np.where(is_name, _ENGLISH_NAME, _ENGLISH))
        )
        telling = telling / weight
        side, term = np.divmod(cells, max(1, len(hashes)))
        corpus = np.array([np.count_nonzero(titles[language::2]) for language in (0, 1)]).clip(
            _SMALLEST_CORPUS
        )
        weight *= np.log(corpus[side % 2] / np.bincount(term).clip(_FEWEST_STORIES)[term]).clip(0.1)
        norm = np.sqrt(np.bincount(side, weight**2))
        usual = np.median(norm[norm > 0]) if len(side) else 1
        weight /= np.maximum(norm[side], _SHORTEST * usual) ** _LENGTH_POWER * usual ** (1 - _LENGTH_POWER)
        weight *= np.where((self.chinese > 0) & (self.chinese < 1), _BOTH, 1)[side // 2]
        is_latin = found["is_latin"][first][term]
        rare = np.where(is_chinese[owner] | is_name, found["rarity"], 0)[first][term]
        self._is_rare = (rare >= _COMMON_RARITY) & (
            np.bincount(term)[term] <= np.where(rare == 1, _NEW_NAME, _KNOWN_NAME)
        )
        self._doubt = np.where(is_latin, _LATIN_DOUBT, _COMMON_DOUBT * ~self._is_rare)
        self._sizes = sizes
        self._postings = Postings(
            side // 2, term, weight * telling * (_MOST_STORIES / np.bincount(term)[term]).clip(max=1)
        )

    def links(self, items: Indices) -> Links:
        # A thread needs a rare term. No dictionary tells the Latin ones, so the best must be borne out.
        shared = self._postings.shared(items, _ANY, counting=self._is_rare)
        story, others = items[shared.askers], shared.others
        best = largest(shared.pairs, shared.products * self._doubt[shared.cells], len(others))
        likeness = shared.total(shared.products) - best
        sizes = self._sizes[others], self._sizes[story]
        likeness *= np.minimum(*sizes) ** _SMALLER_POWER * np.maximum(*sizes) ** _LARGER_POWER
        likeness *= np.exp(-abs(self._hours[others] - self._hours[story]) / _FADING_HOURS)
        return Links(shared.askers, others, likeness)
