"""What a report says, in whatever format."""

from collections.abc import Sequence
from dataclasses import dataclass

from hotspider.config.values import split_at_commas
from hotspider.storage.entries import Entries
from hotspider.storage.revisions import PAST
from hotspider.storage.store import Store
from hotspider.stories.reading import BriefStory, top_stories
from hotspider.stories.threads import Thread, top_threads
from hotspider.trends.comparison import compare_with_entries, stored_period
from hotspider.trends.coverage import SourceCoverage, coverage_of
from hotspider.trends.figures import Comparison, Step, SubjectEntry
from hotspider.trends.keywords import Keyword, hot_keywords
from hotspider.trends.rising import RisingStory, rising_stories
from hotspider.trends.scope import DAY, Period
from hotspider.trends.subjects import Subject

TOP, TOP_BESIDE_SUBJECTS = 10, 3
_TOLD = 3
_MOVERS = 5
_KEYWORDS = 12
_CANDIDATES = 100


@dataclass(slots=True, kw_only=True)
class Report:
    period: Period
    chosen: list[str]
    """The tags and the names by which the lists were chosen, if any."""
    threads: list[Thread]
    latest: Period
    """The end of the period, in which stories are `new` or `rising`."""
    new: list[BriefStory]
    rising: list[RisingStory]
    keywords: list[Keyword]
    has_past: bool
    """Without titles from before the period, how usual a keyword is cannot be known."""
    comparison: Comparison | None
    entries: list[SubjectEntry]
    """Those behind the comparison."""
    sources: list[SourceCoverage]

    @property
    def told(self) -> list[BriefStory]:
        """The stories whose accounts open it. A comparison is about its subjects instead."""
        return [] if self.comparison else with_accounts([thread.stories[0] for thread in self.threads])

    @property
    def incomplete(self) -> list[SourceCoverage]:
        return sorted((one for one in self.sources if one.gaps), key=lambda one: one.coverage)


def with_accounts(stories: Sequence[BriefStory]) -> list[BriefStory]:
    """The first few that a language model has written an account of."""
    return [story for story in stories if story.account][:_TOLD]


async def gather_report(
    store: Store,
    subjects: Sequence[Subject],
    period: Period,
    *,
    sources: list[str] | None = None,
    step: Step | None = None,
    top: int | None = None,
    chosen: Sequence[str] = (),
) -> Report:
    period = await stored_period(store, period)
    stretch = min(DAY, (period.until - period.since) / 4)
    latest = Period(period.until - stretch, period.until)
    recent = await top_stories(store, latest, sources=sources, limit=_CANDIDATES)
    rising = await rising_stories(store, period, sources=sources, limit=_CANDIDATES, stretch=stretch)
    comparison, entries = (
        await compare_with_entries(store, subjects, period, sources=sources, step=step)
        if subjects
        else (None, ())
    )
    return Report(
        period=period,
        chosen=split_at_commas(*chosen),
        threads=await top_threads(
            store, period, sources=sources, limit=top or (TOP_BESIDE_SUBJECTS if subjects else TOP)
        ),
        latest=latest,
        new=[story for story in recent if story.first_seen >= latest.since][:_MOVERS],
        rising=[story for story in rising if story.first_seen < latest.since][:_MOVERS],
        keywords=await hot_keywords(store, period, sources=sources, limit=_KEYWORDS),
        has_past=bool(await Entries(store).titles(period.since - PAST, period.since, sources, 1)),
        comparison=comparison,
        entries=list(entries),
        sources=comparison.sources if comparison else (await coverage_of(store, period, sources)).sources,
    )
