"""Decides which story each new entry joins, and which thread each story that has grown."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from hotspider.storage.entries import entry_id
from hotspider.storage.stories import Candidate, Threading
from hotspider.stories.linkage import Groups, Indices, Links, Postings, Values, largest, numbered
from hotspider.stories.similarity import Similarity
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
    names, of_story, at_hand = np.unique(
        [settled.get(one, one) for one in ids], return_inverse=True, return_counts=True
    )
    older = Counter(sizes) - Counter(threads.values())
    weights = at_hand + _OLDER_STORY * np.array([older[name] for name in names.tolist()])
    groups = Groups(similarity, of_story, weights.tolist(), _THREAD_SIZE_POWER)
    groups.keep_apart(
        (of_story[places[one]], of_story[places[other]])
        for one, other in apart
        if {one, other} <= places.keys()
    )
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
        others, likeness = groups.neighbours(places[story])
        is_apart = groups.of_item[others] != groups.of_item[places[story]]
        related = others[is_apart & (likeness >= _RELATED_THRESHOLD)][:_MOST_RELATED]
        result.related[story] = [ids[other] for other in related]
    return result


@lru_cache(maxsize=25_000)
def _terms(folded: str) -> bytes:
    """A title's words, and pairs of them, since a new name is cut in pieces. Packed, for the cache's sake."""
    terms: dict[str, float] = {}
    rarities: dict[str, float] = {}
    if is_digest(folded):
        return b""
    news, is_chinese = speaker_end(folded), has_chinese(folded)
    previous: tuple[Word, float] | None = None
    for word in words(without_publisher(folded)):
        if word.is_grammar or word.is_number:
            continue
        weight = rarity(word.text) ** 2 if word.is_chinese else 1
        weight *= _NAME if word.is_name else _VERB if word.is_verb else 1
        weight *= _SPEAKER if word.end <= news else 1
        terms[word.text] = weight * (_CHARACTER if len(word.text) == 1 else 1)
        rarities[word.text] = _rarity(word)
        if previous and word.start - previous[0].end <= (not word.is_chinese):
            pair = previous[0].text + word.text
            # A word with one more character on its end, such as 斩杀线, is how most new words are made.
            is_coinage = word.is_chinese and (len(pair), len(word.text), word.tag[0]) == (3, 1, "n")
            terms[pair] = _COINAGE if is_coinage and word.end > news else _PAIR * max(weight, previous[1])
            is_word = is_coinage or len(pair) == 2
            rarities[pair] = (
                min(rarity(pair), rarity(previous[0].text) if is_coinage else 1) if is_word else 0
            )
        previous = word, weight
    # The languages share no term: AG is a team in one, and an attorney general in the other.
    return np.array(
        [
            (hash((term, is_chinese)), weight, not has_chinese(term), rarities[term])
            for term, weight in terms.items()
        ],
        _TERM,
    ).tobytes()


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
        is_chinese = np.array([has_chinese(entry.folded) for entry in entries])
        sizes = np.bincount(stories)
        self.chinese: Values = np.bincount(stories, is_chinese) / sizes
        self._hours = np.bincount(stories, [entry.first_seen.timestamp() / 3600 for entry in entries]) / sizes

        # Each language of a story is a side, and is weighed by itself.
        sides = 2 * stories + is_chinese
        titles = np.bincount(sides, minlength=2)
        hashes, term = numbered(found["hash"].copy())
        first = np.full(len(hashes), len(term))
        np.minimum.at(first, term, np.arange(len(term)))
        is_name = np.isin(
            found["hash"], [hash((name, False)) for name in english_names(one.title for one in entries)]
        )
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
