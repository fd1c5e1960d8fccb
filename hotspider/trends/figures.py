"""What a comparison tells. These are public names, in `--json` and the OpenAPI document."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from hotspider.trends.coverage import SourceCoverage


class Step(StrEnum):
    DAY = "day"
    HOUR = "hour"


@dataclass(slots=True, kw_only=True)
class Figures:
    """One subject's. All are null for a time or a source of which nothing is known."""

    entries: int | None = None
    stories: int | None = None
    hours: float | None = None
    """On the lists, added up over its entries."""
    best_rank: int | None = None
    attention: float | None = None
    """Its hours, each weighed by rank: an hour at rank 1 counts 1, and at rank 11 a half."""
    share: float | None = None
    """Of the attention that all the compared subjects got. Null if none got any."""
    coverage: float = 0
    """How much of the time the lists were being crawled, from 0 to 1."""


@dataclass(slots=True, kw_only=True)
class FiguresInStep(Figures):
    since: datetime
    until: datetime


@dataclass(slots=True, kw_only=True)
class FiguresOnSource(Figures):
    source: str


@dataclass(slots=True, kw_only=True)
class SubjectStory:
    """A story, as far as its entries are about the subject."""

    id: str
    title: str
    url: str | None
    entries: int
    hours: float
    best_rank: int
    sources: list[str]
    first_seen: datetime
    first_sources: list[str]
    """Every source that may have had the story first."""
    summary: str | None = None
    """That of the entry which gives it its title."""


@dataclass(slots=True, kw_only=True)
class SubjectEntry:
    """An entry behind the figures, in the time for which it counts."""

    subject: str
    id: str
    source: str
    title: str
    url: str | None
    event: str
    hours: float
    attention: float
    best_rank: int
    first_seen: datetime
    last_seen: datetime


@dataclass(slots=True, kw_only=True)
class KeywordForm:
    """A word in which one of a subject's keywords was found."""

    keyword: str
    form: str
    entries: int


@dataclass(slots=True, kw_only=True)
class SubjectFigures(FiguresInStep):
    name: str
    title: str
    before: FiguresInStep
    """In the equally long period before."""
    series: list[FiguresInStep]
    sources: list[FiguresOnSource]
    top_stories: list[SubjectStory]
    forms: list[KeywordForm]
    unnamed_in: str | None
    """`zh` or `en`, if some of its lists are in that language and it has no keyword in it."""


@dataclass(slots=True, kw_only=True)
class Comparison:
    since: datetime
    until: datetime
    by: Step
    subjects: list[SubjectFigures]
    sources: list[SourceCoverage]
    """The lists on which a subject could appear."""
    coverage_by_language: dict[str, float]
    """Of those in Chinese, `zh`, and of the others, `en`."""
