"""Asks whether headlines tell of one happening. Easy pairs of them are the trial that a model must pass."""

from operator import ne
from typing import Literal

from pydantic import BaseModel

from hotspider.llm.asking import Job, LanguageModel
from hotspider.storage.llm import ModelRecords, Question
from hotspider.storage.store import Store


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


async def try_model(store: Store) -> None:
    """Raises ModelAway or Unusable, unless it answers an easy question in the right form now."""
    a, b, _ = TRIAL[0]
    await LanguageModel(store, share=1, seconds=60).ask(JOB, [Question(id="", data={"a": [a], "b": [b]})])


async def is_fit(model: LanguageModel) -> bool:
    """Whether it may be used. If it could not be asked, `model.trouble` says why."""
    questions = [Question(id=JOB.id_of(model.setting, a, b), data={"a": [a], "b": [b]}) for a, b, _ in TRIAL]
    answers = await model.answers(JOB, questions)
    if len(answers) < len(questions):
        return False
    verdicts = [answer and answer.verdict for answer in (answers[one.id] for one in questions)]
    right = ("same" if is_same else "different" for *_, is_same in TRIAL)
    passed = sum(map(ne, verdicts, right)) <= _SLIPS  # a worse model would spoil more than it mends
    await ModelRecords(model.store).note(model.setting, is_unfit=not passed)
    return passed
