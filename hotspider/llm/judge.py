"""Settles the counterparts of stories and takes stray titles out of them, as an editor would."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from hotspider.errors import UsageError
from hotspider.llm.asking import LONGEST_TITLE, LanguageModel
from hotspider.llm.kinship import JOB
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.llm import Question
from hotspider.storage.stories import Threads
from hotspider.stories.corrections import join, keep_apart, take_out
from hotspider.stories.reading import counterparts_of
from hotspider.stories.summary import by_language, headline
from hotspider.text.words import as_headline

_TITLES_SHOWN = 3
_MOST_TITLES_CHECKED = 30  # of a story in each language, best ranked first

MaySend = Callable[[str], bool]


async def settle_counterparts(model: LanguageModel, ids: Sequence[str], may_send: MaySend) -> None:
    store, entries = model.store, Entries(model.store)
    near = await counterparts_of(store, await entries.of_stories(ids))
    pairs = dict.fromkeys(tuple(sorted((one, other.id))) for one in ids for other in near.get(one, ()))
    members = await entries.of_stories({story for pair in pairs for story in pair})
    questions = {}
    for pair in pairs:
        a, b = ([entry for entry in members.get(story, ()) if may_send(entry.source)] for story in pair)
        if a and b:
            data = {"a": _telling_titles(a), "b": _telling_titles(b)}
            questions[pair] = Question(id=JOB.id_of(*pair), data=data, sources=_sources([*a, *b]))
    answers = await model.answers(JOB, list(questions.values()))
    threads = await Threads(store).of(members)
    for (one, other), question in questions.items():
        if not (answer := answers.get(question.id)):
            continue
        with suppress(UsageError):  # an editor has said otherwise, or the story has changed meanwhile
            if answer.verdict == "same":
                now = (await entries.of_stories([one, other])).values()
                # As the linker does, it never pulls two stories of one language together.
                if sorted(language for own in now for language in by_language(own)) == ["en", "zh"]:
                    await join(store, one, other, by="model")
            elif answer.verdict == "different" or threads.get(one, one) != threads.get(other, other):
                await keep_apart(store, one, other, by="model")  # which also keeps them out of one thread


async def take_out_strays(model: LanguageModel, ids: Sequence[str], may_send: MaySend) -> None:
    """Each title is compared with its story's headline in the same language."""
    sides = []
    for story, entries in (await Entries(model.store).of_stories(ids)).items():
        for own in by_language([entry for entry in entries if may_send(entry.source)]).values():
            if own:
                sides.append((story, _against_headline(story, own)))
    answers = await model.answers(JOB, [one for _, questions in sides for one in questions.values()])
    for story, questions in sides:
        verdicts = {entry: answers.get(question.id) for entry, question in questions.items()}
        strays = [entry for entry, answer in verdicts.items() if answer and answer.verdict == "different"]
        is_headline_astray = len(strays) > max(1, len(questions) / 2)  # then the others stay together
        for leaving in [strays] if is_headline_astray else [[entry] for entry in strays]:
            with suppress(UsageError):
                await take_out(model.store, story, leaving, by="model")


def _against_headline(story: str, entries: Sequence[StoredEntry]) -> dict[str, Question]:
    """By the id of an entry with each other title."""
    lead = headline(entries)
    others = {one.title: one for one in _by_rank(entries) if as_headline(one.title) != lead}
    return {
        entry.id: Question(
            id=JOB.id_of(story, "title", title),
            data={"a": [lead[:LONGEST_TITLE]], "b": [title[:LONGEST_TITLE]]},
            sources=_sources(entries),
        )
        for title, entry in list(others.items())[:_MOST_TITLES_CHECKED]
    }


def _telling_titles(entries: Sequence[StoredEntry]) -> list[str]:
    titles = dict.fromkeys([headline(entries), *(as_headline(entry.title) for entry in _by_rank(entries))])
    return [title[:LONGEST_TITLE] for title in titles][:_TITLES_SHOWN]


def _by_rank(entries: Sequence[StoredEntry]) -> list[StoredEntry]:
    return sorted(entries, key=lambda entry: (entry.best_rank, entry.id))


def _sources(entries: Sequence[StoredEntry]) -> list[str]:
    return sorted({entry.source for entry in entries})
