"""What the model writes for readers: a story's headline in the other language, and an account of it."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from hotspider.llm.asking import LONGEST_TITLE, Job, LanguageModel, Sentences
from hotspider.llm.judge import MaySend
from hotspider.storage.entries import EntrySummary
from hotspider.storage.llm import ACCOUNT, TRANSLATION, Question
from hotspider.stories.reading import BriefStory
from hotspider.text.words import as_headline, has_chinese

_LANGUAGES = {"en": "English", "zh": "Simplified Chinese"}
_MOST_REPORTS, _LONGEST_REPORT = 6, 600


class Translated(BaseModel):
    text: Sentences = Field(min_length=1, max_length=300)


class Told(BaseModel):
    en: Sentences = Field(min_length=1, max_length=700)
    zh: Sentences = Field(min_length=1, max_length=350)


class _Translating(Job[Translated]):
    def accepts(self, question: Question, answer: Translated) -> bool:
        return _is_in(question.notes["language"], answer.text)


class _Telling(Job[Told]):
    def accepts(self, question: Question, answer: Told) -> bool:
        return _is_in("en", answer.en) and _is_in("zh", answer.zh)


def _is_in(language: str, text: str) -> bool:
    """A small model may copy the original, or our example. English may quote a Chinese name."""
    chinese = sum(map(has_chinese, text))
    return chinese > 0 if language == "zh" else 3 * chinese < sum(map(str.isalpha, text))


_TRANSLATING = _Translating(
    TRANSLATION,
    "Translate each headline into the language that its `into` names. Add nothing, and leave nothing out.",
    Translated,
    '{"text": "..."}',
    batch=20,
)
_TELLING = _Telling(
    ACCOUNT,
    "Each item has reports of one news story. Say what happened in two or three plain sentences, in English "
    "(en) and Chinese (zh). Use only what the reports say, and say so where they disagree. If they are "
    "only headlines, one sentence may be all that is known.",
    Told,
    '{"en": "...", "zh": "..."}',
    batch=1,  # so that one story's text cannot colour another's
)


async def translate_headlines(model: LanguageModel, stories: Sequence[BriefStory], may_send: MaySend) -> None:
    questions = []
    for story in stories:
        own = [entry.source for entry in story.entries if as_headline(entry.title) == story.title]
        for language in _LANGUAGES.keys() - story.headlines.keys() if any(map(may_send, own)) else ():
            questions.append(
                Question(
                    id=_TRANSLATING.id_of(story.id, story.title, language),
                    data={"headline": story.title[:LONGEST_TITLE], "into": _LANGUAGES[language]},
                    sources=own,
                    story=story.id,
                    notes={"original": story.title, "language": language},
                )
            )
    await model.answers(_TRANSLATING, questions)


async def write_accounts(model: LanguageModel, stories: Sequence[BriefStory], may_send: MaySend) -> None:
    """A story is told again when it has twice the reports to go by, or has lost one."""
    questions = []
    for story in stories:
        if not (entries := _best_reports([entry for entry in story.entries if may_send(entry.source)])):
            continue
        reports = [{"title": one.title[:LONGEST_TITLE]} | _text_of(one) for one in entries]
        known = sum(map(len, reports)).bit_length()
        ids = [entry.id for entry in entries]
        if story.account and known <= story.account.extent:
            continue
        questions.append(
            Question(
                id=_TELLING.id_of(story.id, known, sorted(ids)),
                data={"reports": reports},
                sources=[entry.source for entry in entries],
                story=story.id,
                notes={"entries": ids, "extent": known},
            )
        )
    await model.answers(_TELLING, questions)


def _best_reports(entries: Sequence[EntrySummary]) -> list[EntrySummary]:
    """One of each source, those with more than a title first."""
    best: dict[str, EntrySummary] = {}
    for entry in sorted(entries, key=lambda one: (not _text_of(one), one.best_rank, one.id)):
        best.setdefault(entry.source, entry)
    return list(best.values())[:_MOST_REPORTS]


def _text_of(entry: EntrySummary) -> dict[str, str]:
    return {"text": entry.summary[:_LONGEST_REPORT]} if entry.summary else {}
