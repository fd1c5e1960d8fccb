"""`hotspider events` and `hotspider keywords`."""

import re
from typing import Annotated

import typer
from rich.table import Column
from rich.text import Text

from hotspider.cli import choices
from hotspider.cli.catching_up import catch_up, group
from hotspider.cli.charts import rank_line, title_text
from hotspider.cli.output import JsonFlag, console, plain, print_json, span, table
from hotspider.config.options import Options
from hotspider.errors import UsageError
from hotspider.reports.sentences import rise_in_words
from hotspider.reports.wording import Wording
from hotspider.storage.store import open_store
from hotspider.stories.reading import BriefStory, Story, find_stories, whole_story
from hotspider.stories.threads import Side, Thread, top_threads
from hotspider.text.summaries import shortened
from hotspider.text.translation import Language
from hotspider.trends.keywords import hot_keywords
from hotspider.trends.rising import RisingStory, rising_stories
from hotspider.trends.scope import (
    ALL_TIME,
    Period,
    chosen_sources,
    recent_typed_period,
)

_STORY_ID = re.compile("[0-9a-f]{20}")
_STORIES_SHOWN = 20
_NOT_COMPARED = "These have not been compared by meaning with the other language, so they may be in both."
_LANGUAGES = {"zh": "Chinese", "en": "English"}


async def stories(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID | TEXT]", help="A story to show in full, or words that a title must have."
        ),
    ] = None,
    since: choices.Since = None,
    until: choices.Until = None,
    source: choices.Sources = None,
    tag: choices.Tags = None,
    min_sources: Annotated[
        int, typer.Option(min=1, max=10**4, help="Only stories on at least so many sources.")
    ] = 1,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=1, help="The hottest so many. Default: 20, or all for --json."),
    ] = None,
    threads: Annotated[
        bool, typer.Option("--threads", help="Show each running subject as one item.")
    ] = False,
    only: Annotated[Side | None, typer.Option(help="Only subjects that are in this language alone.")] = None,
    rising: Annotated[
        bool, typer.Option("--rising", help="Those that gained most in the period's last three hours.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the stories of the last day, or of a period, hottest first. Example: hotspider events -n 5"""
    options = Options.from_environment()
    text = " ".join(words or [])
    if _STORY_ID.fullmatch(text):
        one = await _read_story(options, text, since, until)
        return print_json([one]) if as_json else _print_story(one, options)
    async with open_store(options) as store:
        period = await recent_typed_period(store, since, until)
        chosen = await chosen_sources(store, source, tag)
        await catch_up(store, period.since)
        most = limit or (None if as_json else _STORIES_SHOWN)
        if rising:
            if text or threads or only:
                raise UsageError("--rising does not go with words, --threads or --only.")
            risen = await rising_stories(store, period, sources=chosen, min_sources=min_sources, limit=most)
            return print_json(risen) if as_json else _print_rising(risen, options)
        if threads or only:
            if text:
                raise UsageError("Words cannot be looked for together with --threads or --only.")
            subjects = await top_threads(
                store, period, sources=chosen, min_sources=min_sources, limit=most, only=only
            )
            if only and not all(subject.is_compared for subject in subjects):
                console(stderr=True).print(_NOT_COMPARED, soft_wrap=True)
            if threads:
                return print_json(subjects) if as_json else _print_threads(subjects, period, options)
            found = [story for subject in subjects for story in subject.stories][:most]
        else:
            found = await find_stories(
                store, text, period, sources=chosen, min_sources=min_sources, limit=most
            )
    return print_json(found) if as_json else _print_stories(found, period, options)


async def keywords(
    since: choices.Since = None,
    until: choices.Until = None,
    source: choices.Sources = None,
    tag: choices.Tags = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="The hottest so many.")] = 20,
    as_json: JsonFlag = False,
) -> None:
    """Show the words that burst against the week before. Example: hotspider keywords --since 6h"""
    options = Options.from_environment()
    async with open_store(options) as store:
        period = await recent_typed_period(store, since, until)
        chosen = await chosen_sources(store, source, tag)
        await group(store)
        found = await hot_keywords(store, period, sources=chosen, limit=limit)
    if as_json:
        return print_json(found)
    numbers = (Column(name, justify="right") for name in ("titles", "new", "usual"))
    rows = table("keyword", *numbers, Column("for example", overflow="fold"))
    for one in found:
        rows.add_row(
            title_text(one.keyword, "bold"),
            str(one.count),
            str(one.new),
            f"{one.expected:g}",
            title_text(one.example),
        )
    console().print(f"{'Hot' if found else 'No hot'} keywords {_shown(period, options)}")
    return console().print(rows) if found else None


async def _read_story(options: Options, story_id: str, since: str | None, until: str | None) -> Story:
    async with open_store(options) as store:
        period = await recent_typed_period(store, since, until)
        await catch_up(store)
        if found := await whole_story(store, story_id, period):
            return found
    raise UsageError(f"There is no story `{story_id}`.")


def _shown(period: Period, options: Options) -> str:
    end = "" if period.until == ALL_TIME.until else f" until {choices.shown_time(period.until, options)}"
    return f"since {choices.shown_time(period.since, options)}{end}"


def _print_stories(found: list[BriefStory], period: Period, options: Options) -> None:
    out = console()
    out.print(f"{'Stories' if found else 'No stories'} {_shown(period, options)}")
    rows = table(
        Column("score", justify="right"), Column("story", overflow="fold"), Column("id", no_wrap=True)
    )
    for story in found:
        route = f"\n{choices.shown_time(story.first_seen, options)[5:]} {plain(_route(story))}"
        more = f" +{len(story.entries) - 1}" if len(story.entries) > 1 else ""
        told = f"\n{plain(shortened(story.summary))}" if story.summary else ""
        cell = Text.assemble(title_text(story.title, "bold"), (more, "dim"), told, (route, "dim"))
        rows.add_row(f"{story.score:.0f}", cell, Text(story.id, "dim"))
    if found:
        out.print(rows)


def _route(story: BriefStory) -> str:
    """The fetches cannot tell the order of any but the first, and often not that."""
    later = ", ".join(source for source in story.sources if source not in story.first_sources)
    return f"first on {' or '.join(story.first_sources)}" + (f"; also on {later}" if later else "")


def _print_rising(found: list[RisingStory], options: Options) -> None:
    out, words = console(), Wording(Language.EN, options.zone)
    if not found:
        return out.print("No story gained in the last hours, on the lists that were crawled throughout them.")
    out.print(f"Rising, {words.period(found[0].rise.since, found[0].rise.until)}")
    rows = table(Column("story", overflow="fold"), Column("id", no_wrap=True))
    for story in found:
        placings = ", ".join(f"{source} #{rank}" for source, rank in story.rise.now.items())
        facts = f"\n{rise_in_words(story.rise, words)} · {plain(placings)}"
        rows.add_row(Text.assemble(title_text(story.title, "bold"), (facts, "dim")), Text(story.id, "dim"))
    return out.print(rows)


def _print_threads(found: list[Thread], period: Period, options: Options) -> None:
    out = console()
    out.print(f"{'Subjects' if found else 'No stories'} {_shown(period, options)}")
    for thread in found:
        out.print(
            Text.assemble(f"\n{thread.score:4.0f}  ", title_text(thread.name("zh") or thread.title, "bold"))
        )
        for story in sorted(thread.stories, key=lambda story: story.first_seen):
            seen = choices.shown_time(story.first_seen, options)[5:]
            out.print(
                Text.assemble((f"      {seen}  ", "dim"), title_text(story.title), (f"  {story.id}", "dim"))
            )


def _print_story(one: Story, options: Options) -> None:
    out = console()
    for headline in dict.fromkeys([one.title, *one.headlines.values()]):
        out.print(title_text(headline, "bold"))
    if one.summary:
        out.print(Text(plain(one.summary)))
    if one.first_language:
        out.print(f"First in {_LANGUAGES[one.first_language]}, by {span(one.lead_seconds or 0)} or more")
    if one.counterparts:
        out.print(f"May be the same as {', '.join(one.counterparts)}")
    first, last = (choices.shown_time(moment, options) for moment in (one.first_seen, one.last_seen))
    out.print(f"{first} to {last}, score {one.score:.0f}, id {one.id}\n", style="dim")
    for arrival in one.spread:
        delay = (arrival.first_seen - one.first_seen).total_seconds()
        first = "first" if len(one.first_sources) == 1 else "perhaps first"
        when = first if arrival.source in one.first_sources else f"{span(delay)} later"
        chart = rank_line(one.ranks[arrival.source], 36)
        out.print(
            Text.assemble((plain(arrival.source), "bold"), f"  {when}  {chart}  best {arrival.best_rank}")
        )
        for entry in one.entries:
            if entry.source == arrival.source:
                seen = choices.shown_time(entry.first_seen, options)[5:]
                out.print(Text.assemble((f"  {seen}  ", "dim"), title_text(entry.title)))
