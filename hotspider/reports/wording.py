"""Words, names, times and numbers, as one reader wants them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from typing import Any, Self

from hotspider.config.catalogue import Catalogue
from hotspider.stories.reading import BriefStory
from hotspider.text.translation import translate
from hotspider.text.words import as_headline
from hotspider.trends.coverage import SourceCoverage
from hotspider.trends.figures import Comparison, Figures, Step

UNKNOWN = "–"
METHOD = (
    "An entry is one row of one platform's list, and counts while its title has one of a subject's keywords. "
    "A story is the entries that tell the same news. Hours are added up over entries. Attention weighs each "
    "hour by rank: an hour at rank 1 counts 1, and at rank 11 a half. Share is a subject's part of the "
    "attention that these subjects got together. Time in which a list was not crawled is a gap, and is not "
    "counted."
)
_GAPS_NAMED = 3
_WHOLE = 0.95


@dataclass(frozen=True, slots=True)
class Wording:
    language: str
    zone: tzinfo
    source: Callable[[str], str] = str
    """A source's title, from its name."""

    @classmethod
    def of(cls, language: str, zone: tzinfo, catalogue: Catalogue) -> Self:
        return cls(language, zone, catalogue.title_of)

    def say(self, english: str, **values: Any) -> str:
        return translate(self.language, english, values, "report")

    def sources(self, names: Iterable[str]) -> str:
        return self.say(", ").join(map(self.source, names))

    def time(self, moment: datetime, pattern: str = "%m-%d %H:%M") -> str:
        return moment.astimezone(self.zone).strftime(pattern)

    def step(self, moment: datetime, by: Step) -> str:
        return self.time(moment, "%m-%d" if by is Step.DAY else "%m-%d %H:00")

    def period(self, since: datetime, until: datetime) -> str:
        """A period that ends at midnight is told by its days."""
        if all(moment.astimezone(self.zone).time() == time() for moment in (since, until)):
            ends = [self.time(moment, "%Y-%m-%d") for moment in (since, until - until.resolution)]
        else:
            ends = [self.time(moment, "%Y-%m-%d %H:%M") for moment in (since, until)]
        return ends[0] if ends[0] == ends[1] else self.say("{since} to {until}", since=ends[0], until=ends[1])

    def headline(self, story: BriefStory) -> str:
        if translation := story.translation(self.language):
            return self.say("{text} (translated from: {original})", text=translation, original=story.title)
        return story.headline(self.language)

    def placings(self, story: BriefStory, most: int = 3) -> str:
        """Its best ranks: `Weibo #1, Baidu #4 +2`."""
        best = sorted(story.spread, key=lambda arrival: arrival.best_rank)
        named = self.say(", ").join(f"{self.source(one.source)} #{one.best_rank}" for one in best[:most])
        return named + (f" +{len(best) - most}" if len(best) > most else "")

    def firsts(self, sources: list[str]) -> str:
        """Sources that were fetched too close together to tell apart are all named."""
        more = f" +{len(sources) - 3}" if len(sources) > 3 else ""
        return " / ".join(map(self.source, sources[:3])) + more

    def in_brief(self, figures: Figures) -> str:
        if figures.entries is None:
            return self.say("no data")
        if not figures.entries:
            return "0"
        return f"{percent(figures.share)} · {figures.entries} · {figures.hours:.1f} h · #{figures.best_rank}"

    def gaps(self, source: SourceCoverage) -> str:
        if not source.snapshots:
            return self.say("the whole period")
        named = [f"{self.time(gap.since)} – {self.time(gap.until)}" for gap in source.gaps[:_GAPS_NAMED]]
        more = len(source.gaps) - len(named)
        return self.say(", ").join(named) + (f" +{more}" if more else "")

    def caveats(self, comparison: Comparison) -> list[str]:
        """What a reader must know before trusting the figures."""
        first, notes = comparison.subjects[0], []
        if first.coverage < _WHOLE and len(comparison.coverage_by_language) > 1:
            parts = {language: percent(part) for language, part in comparison.coverage_by_language.items()}
            notes.append(
                self.say(
                    "The Chinese lists were crawled for {zh} of this period, and the English ones for {en}.",
                    **parts,
                )
            )
        elif first.coverage < _WHOLE:
            notes.append(
                self.say("The lists were crawled for {part} of this period.", part=percent(first.coverage))
            )
        if first.before.entries is None:
            notes.append(self.say("Nothing is stored for the period before."))
        elif first.before.coverage < _WHOLE:
            message = "The lists were crawled for {part} of the period before, so its counts are too low."
            notes.append(self.say(message, part=percent(first.before.coverage)))
        return notes


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}".replace(".0%", "%")


def is_web_url(url: object) -> bool:
    return isinstance(url, str) and url.lower().startswith(("http://", "https://"))


def link_of(story: BriefStory, language: str = "") -> str | None:
    """That of the entry that gives it its headline. Another's page would say something else."""
    shown = as_headline(story.headline(language))
    own = (entry for entry in story.entries if as_headline(entry.title) == shown and is_web_url(entry.url))
    best = min(own, key=lambda entry: entry.best_rank, default=None)
    return best.url if best else None
