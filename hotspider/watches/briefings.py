"""What a watch's briefing says, as text and as HTML for e-mail, and putting it in the outbox when due."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Match, Slot, Watch
from hotspider.errors import UsageError
from hotspider.llm.about import entries_let_through
from hotspider.reports.contents import TOP, with_accounts
from hotspider.reports.pages import render
from hotspider.reports.wording import Wording, link_of, percent
from hotspider.storage.alerts import Alerts
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.watches import WatchStates
from hotspider.stories.grouping import update_stories
from hotspider.stories.reading import BriefStory, stories_in, top_stories
from hotspider.text.summaries import shortened
from hotspider.trends.comparison import compare
from hotspider.trends.coverage import coverage_of
from hotspider.trends.figures import Step, SubjectFigures
from hotspider.trends.keywords import hot_keywords
from hotspider.trends.scope import Period
from hotspider.trends.subjects import appearances, read_subjects, subject_of
from hotspider.watches.alerts import Finder
from hotspider.watches.delivery import message_id, queue_message
from hotspider.watches.messages import one_line, usable_link

logger = logging.getLogger(__name__)

MOST_MISSED = 7
"""A briefing also covers the periods of so many that were missed while no crawl ran."""

_KEYWORDS = 8
_SOURCES_NAMED = 8
_LONGEST_LINK = 300  # so that a story's line fits in the smallest message


async def queue_briefings(store: Store, catalogue: Catalogue) -> float | None:
    """Returns the seconds until the next is due. Daily and weekly ones each keep their own count."""
    watches = [watch for watch in catalogue.watches.values() if watch.enabled and watch.briefing]
    if not watches:
        return None
    progress, zone = WatchStates(store), store.options.zone
    states, now = await progress.all(), await progress.clock()
    coming = []
    for watch in watches:
        for kind, slots in schedules(watch).items():
            if watch.name in states and next(slot_times(slots, now, zone)) > states[watch.name].started_at:
                await _queue(
                    store,
                    catalogue,
                    watch,
                    kind,
                    list(islice(slot_times(slots, now, zone), MOST_MISSED + 2)),
                    now,
                )
            coming.append(next(slot_times(slots, now, zone, ahead=True)))
    return max(0, (min(coming) - await progress.clock()).total_seconds())


def schedules(watch: Watch) -> dict[str, list[Slot]]:
    kinds: dict[str, list[Slot]] = {}
    for slot in watch.briefing.at if watch.briefing else ():
        kinds.setdefault("daily" if slot.weekday is None else "weekly", []).append(slot)
    return kinds


def slot_times(
    slots: Sequence[Slot], now: datetime, zone: tzinfo, *, ahead: bool = False
) -> Iterator[datetime]:
    """Without end: those up to `now`, the latest first, or else those `ahead`, the earliest first."""
    day = now.astimezone(zone).date()
    while True:
        times = {datetime.combine(day, one.at, zone) for one in slots if one.weekday in (None, day.weekday())}
        moments = sorted((moment.astimezone(UTC) for moment in times), reverse=not ahead)
        yield from (moment for moment in moments if (moment > now) == ahead)
        day += timedelta(days=1 if ahead else -1)


async def _queue(
    store: Store, catalogue: Catalogue, watch: Watch, kind: str, times: list[datetime], now: datetime
) -> None:
    """The briefing for the first of `times`, unless it has been made. The stored ones are the only record."""
    keys = [f"{kind} briefing {moment.isoformat()}" for moment in times]
    made = await Alerts(store).known(message_id(watch, key) for key in keys)
    if message_id(watch, keys[0]) in made:
        return

    last = max(made.values(), default=None)
    written = await write_briefing(
        store, catalogue, watch, Period(last or times[1], now), marks_new=bool(last)
    )
    await queue_message(
        store, watch, keys[0], title=written.title, text=written.text, html=written.html, at=now
    )
    logger.info("Watch %s: made its %s briefing.", watch.name, kind)


@dataclass(slots=True)
class Line:
    text: str
    facts: str = ""
    url: str = ""
    is_new: bool = False
    summary: str = ""


@dataclass(slots=True)
class Written:
    title: str
    text: str
    html: str


async def write_briefing(
    store: Store, catalogue: Catalogue, watch: Watch, period: Period, *, marks_new: bool
) -> Written:
    """With `marks_new`, a story that first appeared in the period is marked so."""
    words = Wording.of(watch.language, store.options.zone, catalogue)
    top = watch.briefing.top if watch.briefing else TOP
    await update_stories(store, wait=True)
    stored = await Snapshots(store).sources()
    sources = list(filter(Finder(watch, catalogue).covers, stored)) if watch.sources or watch.tags else None
    stories: list[BriefStory] = []
    sections: dict[str, list[Line]] = {}
    notes = []
    try:
        stories = await _stories(store, catalogue, watch, period, sources, top + 1)
        if subjects := read_subjects(watch.briefing.compare if watch.briefing else [], catalogue):
            compared = await compare(store, subjects, period, sources=sources, step=Step.DAY)
            sections[words.say("Share of attention")] = [
                _subject_line(one, words) for one in compared.subjects
            ]
    except UsageError as error:  # trying again would not help, and the reader must know
        notes.append(one_line(str(error)))
    if not watch.match and (found := await hot_keywords(store, period, sources=sources, limit=_KEYWORDS)):
        sections[words.say("Keywords")] = [Line(one_line(words.say(", ").join(one.keyword for one in found)))]
    if changes := await _changes(store, watch, period, top, words):
        sections[words.say("Pages and changes")] = changes
    if missing := [one for one in (await coverage_of(store, period, sources)).sources if one.gaps]:
        named = [f"{words.source(one.source)} {percent(one.coverage)}" for one in missing[:_SOURCES_NAMED]]
        more = f" +{len(missing) - len(named)}" if len(missing) > len(named) else ""
        notes.append(words.say("Crawled only in part: {sources}", sources=words.say(", ").join(named) + more))
    if watch.about:
        entries = [entry.id for story in stories[:top] for entry in story.entries]
        is_judged = await entries_let_through(store, watch, entries)
        if not all(is_judged.get(entry, True) for entry in entries):
            notes.append(words.say("The language model could not judge some of these."))
    if len(stories) > top:
        notes.insert(0, words.say("These are the top {n}.", n=top))
    elif not (stories or changes):
        notes.insert(0, words.say("No story in this period."))
    lines = [
        _story_line(one, words, is_new=marks_new and one.first_seen >= period.since) for one in stories[:top]
    ]
    title = words.say("{watch}: briefing", watch=one_line(watch.title or watch.name))
    when = words.period(period.since, period.until)
    told = with_accounts(stories[:top])
    html = render(
        "briefing.html",
        words,
        told=told,
        title=title,
        when=when,
        stories=lines,
        sections=sections,
        notes=notes,
    )
    opening = "\n".join([when, *_accounts(told, words)])
    return Written(title, _as_text(opening, lines, sections, notes, words), html)


async def _stories(
    store: Store, catalogue: Catalogue, watch: Watch, period: Period, sources: list[str] | None, limit: int
) -> list[BriefStory]:
    """Hottest first, by the score that `hotspider events` shows. Each has a title that matched."""
    match = watch.match or Match()
    if match == Match(min_sources=match.min_sources):
        return await top_stories(store, period, sources=sources, min_sources=match.min_sources, limit=limit)
    [found] = await appearances(store, [subject_of(watch, catalogue)], period, sources)
    if watch.about:
        accepted = await entries_let_through(store, watch, (one.entry for one in found))
        found = [one for one in found if one.entry in accepted]
    titles: dict[str, list[str]] = {}
    for one in sorted(found, key=lambda one: one.rank):
        titles.setdefault(one.story, []).append(one.title)
    return [
        replace(
            story, title=story.title if story.title in titles[story.id] else titles[story.id][0], headlines={}
        )
        for story in (await stories_in(store, titles, period))[:limit]
    ]


async def _changes(store: Store, watch: Watch, period: Period, top: int, words: Wording) -> list[Line]:
    """A page or a changed field is no story, and would otherwise never be told."""
    alerts, count = await Alerts(store).of_kinds(watch.name, ["page", "change"], period.since, limit=top)
    lines = [
        Line(one_line(one.title), one_line(one.news or one.excerpt or ""), usable_link(one.url))
        for one in alerts
    ]
    return lines + [Line(words.say("and {n} more", n=count - top))] * (count > top)


def _accounts(stories: list[BriefStory], words: Wording) -> Iterator[str]:
    for account in filter(None, (story.account for story in stories)):
        cited = words.sources(one.source for one in account.written_from)
        yield f"[{words.say('Written by a model')}] {account.texts[words.language]} ({one_line(cited)})"


def _story_line(story: BriefStory, words: Wording, *, is_new: bool) -> Line:
    link = usable_link(link_of(story, words.language))
    headline, summary = words.headline(story), shortened(story.summary_in(words.language))
    return Line(one_line(headline), one_line(words.placings(story)), link, is_new, one_line(summary))


def _subject_line(subject: SubjectFigures, words: Wording) -> Line:
    before = (
        f" ({words.say('before')} {percent(subject.before.share)})"
        if subject.before.share is not None
        else ""
    )
    facts = words.say("{n} entry|{n} entries", n=subject.entries or 0)
    facts += f" · {subject.hours:.1f} h · #{subject.best_rank}" if subject.entries else ""
    return Line(f"{one_line(subject.title)} {percent(subject.share)}{before}", facts)


def _as_text(
    opening: str, stories: list[Line], sections: dict[str, list[Line]], notes: list[str], words: Wording
) -> str:
    def written(line: Line) -> str:
        mark, facts = f"[{words.say('new')}] " * line.is_new, line.facts and f"({line.facts})"
        link = line.url if len(line.url) <= _LONGEST_LINK else ""
        return " ".join(filter(None, [mark + line.text, facts, link])) + (
            line.summary and f"\n   {line.summary}"
        )

    blocks = [
        [opening, *(f"{place}. {written(line)}" for place, line in enumerate(stories, 1))],
        *([heading, *map(written, lines)] for heading, lines in sections.items()),
        notes,
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)
