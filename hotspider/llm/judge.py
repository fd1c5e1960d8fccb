"""Settles the counterparts of stories and takes stray titles out of them, as an editor would."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import ne
from typing import Literal

from pydantic import BaseModel

from hotspider.errors import UsageError
from hotspider.llm.asking import LONGEST_TITLE, Job, LanguageModel
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.llm import ModelRecords, Question
from hotspider.storage.store import Store
from hotspider.storage.stories import Threads
from hotspider.stories.corrections import join, keep_apart, take_out
from hotspider.stories.reading import counterparts_of
from hotspider.stories.summary import by_language, headline
from hotspider.text.words import as_headline

_TITLES_SHOWN = 3
_MOST_TITLES_CHECKED = 30  # of a story in each language, best ranked first


class Kinship(BaseModel):
    verdict: Literal["same", "related", "different"]


JOB = Job(
    "judge",
    "Each item has two groups of headlines, a and b, in Chinese or English. The verdict is `same` if both "
    "tell of one and the same happening, `related` if they tell of two happenings of one running subject, "
    "and otherwise `different`.",
    Kinship,
    '{"verdict": "same" or "related" or "different"}',
    batch=20,
)
_HAPPENINGS = [
    ("Magnitude 6.1 quake strikes off northern Chile", "智利北部海域发生6.1级地震"),
    ("Norway's prime minister resigns after budget vote", "预算案遭否决 挪威首相宣布辞职"),
    ("故宫博物院宣布下月起免费开放", "故宫下个月开始不收门票"),
    (
        "Ferry sinks off Crete in a storm, leaving 12 dead",
        "At least 12 killed as Greek ferry goes down near Crete",
    ),
    ("日本央行宣布加息25个基点", "Bank of Japan raises rates by a quarter point"),
    (
        "Brazil beat Uruguay to win the Copa America",
        "Copa America final: Uruguay lose as Brazil lift the trophy",
    ),
    ("成都地铁30号线今日开通", "全长26公里，设站24座！成都地铁30号线今天正式开通运营"),
    ("Thieves take two Vermeers from Dutch museum", "荷兰一博物馆两幅维米尔画作被盗"),
    (
        "Pilots' strike grounds 800 Lufthansa flights",
        "Lufthansa cancels hundreds of flights as its pilots walk out",
    ),
    ("大熊猫萌萌在柏林产下双胞胎", "柏林动物园喜讯：旅德大熊猫萌萌生下两只幼崽"),
    ("Kenya bans plastic bottles in its national parks", "肯尼亚国家公园全面禁用塑料瓶"),
    (
        "Blaze guts Lisbon's oldest theatre overnight",
        "Fire destroys the oldest theatre in Lisbon, no one hurt",
    ),
]
_UNLIKE = [(a, b) for (a, _), (_, b) in zip(_HAPPENINGS[:8], _HAPPENINGS[4:], strict=True)]
TRIAL = sorted([(*pair, pair in _HAPPENINGS) for pair in (*_HAPPENINGS, *_UNLIKE)], key=lambda pair: pair[1])
"""Easy pairs, and whether each is the same. They fill a batch, since a small model loses its way in one."""
_SLIPS = 1

MaySend = Callable[[str], bool]


async def try_model(store: Store) -> None:
    """Raises ModelAway or Unusable, unless it answers an easy question in the right form now."""
    a, b, _ = TRIAL[0]
    await LanguageModel(store, share=1, seconds=60).ask(JOB, [Question(id="", data={"a": [a], "b": [b]})])


async def is_fit(model: LanguageModel) -> bool:
    questions = [Question(id=JOB.id_of(model.setting, a, b), data={"a": [a], "b": [b]}) for a, b, _ in TRIAL]
    answers = await model.answers(JOB, questions)
    if len(answers) < len(questions):
        return False
    verdicts = [answer and answer.verdict for answer in (answers[one.id] for one in questions)]
    right = ("same" if is_same else "different" for *_, is_same in TRIAL)
    passed = sum(map(ne, verdicts, right)) <= _SLIPS  # a worse model would spoil more than it mends
    await ModelRecords(model.store).note(model.setting, is_unfit_to_judge=not passed)
    return passed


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
