"""Subjects as people type them, and their appearances on the lists."""

import asyncio
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from hotspider.config.catalogue import Catalogue
from hotspider.config.problems import BadFile
from hotspider.config.watches import Match, Watch
from hotspider.errors import Translatable, UsageError
from hotspider.storage.entries import Entries, entry_id
from hotspider.storage.ranks import Positions
from hotspider.storage.store import Document, Store
from hotspider.text.keywords import KeywordPattern, KeywordSet
from hotspider.text.words import has_chinese
from hotspider.trends.scope import Period
from hotspider.watches.alerts import Finder
from hotspider.watches.matching import Matcher

MAX_SUBJECTS = 12
MAX_SUBJECT_LENGTH = 1000

_TERM = re.compile(r'\s*[-－]?"[^"]*"\s*(?=[,，、]|$)|[^,，、]+')
_MINUS = "-－"
_SPACED_MINUS = re.compile(r"\s+(?=[-－][^\W\d])")  # `苹果 -烤奶`, as in a search engine

MAX_APPEARANCES = 1_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    name: str
    """As it was typed."""
    title: str
    matches: Callable[[str, Mapping[str, Any]], bool]
    """Whether a row of a snapshot of that source is about it."""
    keywords: frozenset[KeywordPattern] | None
    """If given, only a title that has one of these can match."""
    min_sources: int
    covers: Callable[[str], bool]
    """Whether it is looked for on that source."""
    matcher: Matcher

    @property
    def language(self) -> str | None:
        """`zh` if only a Chinese title can match, and `en` if it has a name in Latin letters alone."""
        match = self.matcher.match
        if not self.keywords:
            return None
        if any(map(has_chinese, match.all)) or (match.any and all(map(has_chinese, match.any))):
            return "zh"
        names = "".join([*match.any, *match.all])
        return "en" if re.search("[A-Za-z]", names) and not has_chinese(names) else None


def read_subjects(texts: Sequence[str], catalogue: Catalogue, *, least: int = 0) -> list[Subject]:
    names = list(dict.fromkeys(filter(None, map(str.strip, texts))))
    if len(names) < least:
        raise UsageError("Give a subject: a watch's name, or keywords such as 小米,Xiaomi.")
    if len(names) > MAX_SUBJECTS:
        raise UsageError(f"There are {len(names)} subjects. The limit is {MAX_SUBJECTS}.")
    return [read_subject(name, catalogue) for name in names]


def read_subject(text: str, catalogue: Catalogue) -> Subject:
    """`苹果,Apple,-烤奶` is either of two keywords, without the third. A watch's name takes `-word` too."""
    if len(text) > MAX_SUBJECT_LENGTH:
        raise UsageError(f"A subject has at most {MAX_SUBJECT_LENGTH:,} characters. Put more in a watch.")
    typed = _SPACED_MINUS.sub(",", text.encode(errors="replace").decode().replace("\0", ""))
    terms = [term.strip() for term in _TERM.findall(typed)]
    wanted = [term for term in terms if KeywordPattern(term).bare and term[0] not in _MINUS]
    unwanted = [word for term in terms if term.startswith(tuple(_MINUS)) and (word := term[1:].strip())]
    if not wanted:
        raise UsageError(f"The subject {text!r} has no keyword. Expected such as 小米,Xiaomi,-小米粥.")
    name = wanted[0] if len(wanted) == 1 and not text.endswith((",", "，")) else ""
    if (
        name not in catalogue.watches
        and name not in catalogue.files
        and (problems := catalogue.problems_of(name))
    ):
        raise BadFile(problems)
    watch = catalogue.watches.get(name)
    if watch and watch.about:
        raise UsageError(
            f"The watch `{name}` has `about`, which is judged for alerts only. Compare keywords."
        )
    if watch and Finder(watch, catalogue).matcher:  # one that only tells of failures is about no subject
        watch = watch.model_copy(update={"title": _titled_as_watch(watch)})
    else:
        watch = Watch(name=wanted[0].strip('"'), match=Match(any=wanted))
    match = watch.match or Match()
    narrowed = match.model_copy(update={"none": [*match.none, *unwanted]})
    return subject_of(watch.model_copy(update={"match": narrowed}), catalogue, text)


def leaving_out(subject: str, words: Iterable[str]) -> str:
    return ",-".join([subject.strip(), *words])


def _titled_as_watch(watch: Watch) -> str:
    """Its name could be a keyword too, so no figure of a watch is shown under the bare word."""
    title = watch.title or watch.name
    return f"{title}（关注）" if has_chinese(title) else f"{title} (watch)"


def subject_of(watch: Watch, catalogue: Catalogue, name: str = "") -> Subject:
    matcher = Matcher(match := watch.match or Match())
    # An entry is in many snapshots under the same title.
    found_in = lru_cache(maxsize=50_000)(KeywordSet(matcher.keywords).found_in)
    covers = lru_cache(maxsize=None)(Finder(watch, catalogue).covers)

    def matches(source: str, row: Mapping[str, Any]) -> bool:
        return covers(source) and matcher.matches(row, found_in(matcher.text_of(row)))

    return Subject(
        name=name or watch.name,
        title=watch.title or watch.name,
        matches=matches,
        keywords=frozenset(matcher.wanted) if match.fields in (["title"], ["title", "text"]) else None,
        min_sources=match.min_sources,
        covers=covers,
        matcher=matcher,
    )


@dataclass(slots=True)
class Appearance:
    """One entry in one snapshot."""

    entry: str
    source: str
    taken_at: datetime
    rank: int
    title: str
    url: str | None
    story: str = ""


async def appearances(
    store: Store, subjects: Sequence[Subject], period: Period, sources: list[str] | None
) -> list[list[Appearance]]:
    """Those of each subject, oldest first. An entry counts while its title matches, not before or after."""
    found: list[list[Appearance]] = [[] for _ in subjects]
    id_of = lru_cache(maxsize=None)(entry_id)
    keywords = {one for subject in subjects for one in subject.keywords or ()}
    keywords = keywords if all(subject.keywords for subject in subjects) else set()
    may_match = _sieve(keywords)

    def sort_out(snapshots: list[Document]) -> None:
        for snapshot in snapshots:
            source, moment = snapshot["source"], snapshot["taken_at"]
            for row in (row for row in snapshot["entries"] if may_match(row["title"])):
                for subject, own in zip(subjects, found, strict=True):
                    if subject.matches(source, row):
                        entry = id_of(source, row["key"])
                        own.append(
                            Appearance(entry, source, moment, row["rank"], row["title"], row.get("url"))
                        )

    async with aclosing(Positions(store).snapshots(period.since, period.until, sources, keywords)) as batches:
        async for batch in batches:
            await asyncio.to_thread(sort_out, batch)
            if sum(map(len, found)) > MAX_APPEARANCES:
                raise UsageError(
                    Translatable(
                        "The subjects match over {n:,} rows of snapshots. "
                        "Choose a shorter period, fewer sources or narrower keywords.",
                        n=MAX_APPEARANCES,
                    )
                )
    for own in found:
        own.sort(key=lambda one: (one.taken_at, one.source))
    stories = await Entries(store).story_ids({one.entry for own in found for one in own})
    for one in (one for own in found for one in own):
        one.story = stories.get(one.entry, one.entry)
    return [await _widespread(store, own, one.min_sources) for one, own in zip(subjects, found, strict=True)]


def _sieve(keywords: set[KeywordPattern]) -> Callable[[str], bool]:
    """One look at each title for all the subjects, however many snapshots it is in."""
    if not keywords:
        return lambda title: True
    finder = KeywordSet(keywords)
    return lru_cache(maxsize=100_000)(lambda title: bool(finder.found_in(title)))


async def _widespread(store: Store, found: list[Appearance], min_sources: int) -> list[Appearance]:
    if min_sources == 1:
        return found
    members = await Entries(store).of_stories({one.story for one in found})
    wide = {story for story, own in members.items() if len({one.source for one in own}) >= min_sources}
    return [one for one in found if one.story in wide]
