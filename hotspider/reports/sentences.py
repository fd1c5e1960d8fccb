"""What a report, a comparison or a rise comes to, in the sentences that every format shares."""

from __future__ import annotations

from itertools import compress
from typing import TYPE_CHECKING

from hotspider.reports.wording import Wording, percent
from hotspider.trends.figures import Comparison
from hotspider.trends.rising import Rise

if TYPE_CHECKING:  # `hotspider events` needs one sentence, and nothing that gathers a report
    from hotspider.reports.contents import Report


def facts(report: Report, words: Wording) -> list[tuple[str, str]]:
    """What the report is of, which every format says on its first page."""
    lists = [one.source for one in report.sources if one.snapshots]
    subjects = report.comparison.subjects if report.comparison else []
    return [
        (words.say("Period"), f"{words.period(report.period.since, report.period.until)} ({words.zone})"),
        (words.say("Subjects"), " · ".join(one.name for one in subjects) or words.say("All news")),
        (words.say("Filter"), words.say(", ").join(report.chosen) or words.say("No filter")),
        (words.say("{n} list|{n} lists", n=len(lists)), words.sources(lists)),
    ]


def title(report: Report, words: Wording) -> str:
    subjects = " · ".join(one.title for one in report.comparison.subjects) if report.comparison else ""
    return words.say("{subjects}: trend report", subjects=subjects) if subjects else words.say("Trend report")


def findings(report: Report, words: Wording) -> list[str]:
    """The report in a few sentences."""
    if not report.comparison:
        biggest = max((one.stories[0] for one in report.threads), key=lambda one: one.score, default=None)
        said = "The biggest story was “{title}”, on {n} list.|The biggest story was “{title}”, on {n} lists."
        return (
            [words.say(said, title=biggest.headline(words.language), n=len(biggest.sources))]
            if biggest
            else []
        )
    ranked, found = sorted(report.comparison.subjects, key=lambda one: -(one.share or 0)), []
    if len(ranked) > 1 and percent(ranked[0].share) != percent(ranked[1].share):
        found.append(
            words.say(
                "{first} got the most attention, with {share}. {second} came next, with {second_share}.",
                first=ranked[0].title,
                share=percent(ranked[0].share),
                second=ranked[1].title,
                second_share=percent(ranked[1].share),
            )
        )
    for one in report.comparison.subjects:
        if one.top_stories:
            lists = sum(bool(source.entries) for source in one.sources)
            found.append(
                words.say(
                    "{subject} had {entries} on {lists}, and reached #{rank}. Its top story: “{title}”.",
                    subject=one.title,
                    entries=words.say("{n} entry|{n} entries", n=one.entries),
                    lists=words.say("{n} list|{n} lists", n=lists),
                    rank=one.best_rank,
                    title=one.top_stories[0].title,
                )
            )
        elif one.entries is not None:
            found.append(words.say("No title that was crawled matched {subject}.", subject=one.title))
    return found


def unnamed(comparison: Comparison, words: Wording) -> list[str]:
    """Of the subjects that are named in one language, while their lists are in two."""
    chinese, english = (
        words.say(", ").join(one.title for one in comparison.subjects if one.unnamed_in == language)
        for language in ("zh", "en")
    )
    notes = [
        words.say(
            "No Chinese name is given for {subjects}, so Chinese titles that use one are not counted.",
            subjects=chinese,
        ),
        words.say(
            "No English name is given for {subjects}, so the English lists are not counted.", subjects=english
        ),
    ]
    return list(compress(notes, (chinese, english)))


def rise_in_words(rise: Rise, words: Wording) -> str:
    """`1 → 3 lists · best rank #9 → #2`"""
    best = f"#{min(rise.now.values())}"
    if rise.before and (was := f"#{min(rise.before.values())}") != best:
        best = f"{was} → {best}"
    lists = words.say("{n} list|{n} lists", n=len(rise.now))
    lists = lists if len(rise.before) == len(rise.now) else f"{len(rise.before)} → {lists}"
    return f"{lists} · " + words.say("best rank {rank}", rank=best)
