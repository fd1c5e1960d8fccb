"""Runs proposed keys through the real extraction, amends them by what it gives, and names the doubts left."""

import re
from collections.abc import Container, Iterator, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import parse_qsl, urlsplit

from pydantic import ValidationError

from hotspider.config.lists import MAX_ENTRIES, ListSource
from hotspider.config.source import Render
from hotspider.discovery.evidence import Examples
from hotspider.errors import SourceError
from hotspider.health.responses import check_status
from hotspider.items import Entry, utc_now
from hotspider.lists.requests import ListRequests
from hotspider.messages import Reply
from hotspider.parsing.rows import Extraction, Extractor, extract
from hotspider.parsing.urls import resolve

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

_AFTER_RANK = r"^\s*(?:\d+[.、)\s])?\s*(.+)"

_FAINT_SCORE = 0.6
_CLOSE_RIVAL = 0.65


def confirm(
    keys: dict[str, Any], reply: Reply, encoding: str | None, wanted: Container[str]
) -> tuple[dict[str, Any], list[Entry]]:
    """What the keys really extract, once amended so that an entry stays itself when its rank changes.

    The `wanted` fields are the user's own, and stay even if few rows have them.
    """

    def read(**changes: Any) -> Extraction:
        return _extract(keys | changes, reply, encoding)

    by_title, fields = read(key="title"), keys.get("fields", {})
    amended = {
        name: pick for name, pick in fields.items() if name in wanted or not _is_unreliable(name, by_title)
    }
    if isinstance(title := fields.get("title"), str) and _start_with_ranks(by_title.entries):
        amended["title"] = {"select": title, "regex": _AFTER_RANK}
    if amended != fields:
        keys = {**keys, "fields": amended}
        by_title = read(key="title")
    by_url = read().entries
    have_own_titles = len(by_title.entries) >= len(by_url)
    if len(by_url) < 0.9 * len(by_title.entries) or (have_own_titles and _have_restless_urls(by_url)):
        return {**keys, "key": "title"}, by_title.entries
    return keys, by_url


async def has_second_page(source: ListSource, reply: Reply, fetcher: "Fetches", public_only: bool) -> bool:
    """Whether `paging` leads to new rows. If robots.txt forbade that page, every visit would fail."""
    extractor = Extractor(source, utc_now())
    try:
        extractor.add_page(reply)
        known = len(extractor.rows)
        if not (url := resolve(str(extractor.next_page or ""), extractor.base_url)):
            return False
        requests = ListRequests(source, utc_now(), {}, public_only)
        second = await fetcher.fetch(requests.link(url, render=Render() if reply.rendered else None))
        check_status(second)
        extractor.add_page(second)
    except SourceError:
        return False
    return len(extractor.rows) > known


def _is_unreliable(name: str, extraction: Extraction) -> bool:
    """A date or a price that cannot be read would only make the source look degraded."""
    is_missed = extraction.missing[name] > 0.2 * len(extraction.entries)
    return name in ("published", "price") and (
        is_missed or any(f"`{name}`" in str(each) for each in extraction.warnings)
    )


def _start_with_ranks(entries: list[Entry]) -> bool:
    return sum(bool(re.match(rf"0?{entry.rank}[.、)\s]", entry.title)) for entry in entries) > 0.8 * len(
        entries
    )


def _have_restless_urls(entries: list[Entry]) -> bool:
    """One parameter names the thing. A second that differs from row to row is often its rank, or tracking."""
    queries = [dict(parse_qsl(urlsplit(entry.key).query)) for entry in entries if entry.key == entry.url]
    names = {name for query in queries for name in query}
    varying = [name for name in names if len({query.get(name) for query in queries}) > len(entries) / 2]
    named_by_path = len({urlsplit(entry.url or "").path for entry in entries}) > 0.9 * len(entries)
    return len(varying) + named_by_path > 1


def _extract(keys: dict[str, Any], reply: Reply, encoding: str | None) -> Extraction:
    fixed = {"name": "new", "url": "http://localhost/", "limit": MAX_ENTRIES}
    try:
        source = ListSource.model_validate(keys | fixed | ({"encoding": encoding} if encoding else {}))
        return extract(source, reply, utc_now())
    except (ValidationError, SourceError):
        return Extraction()


class Doubt(StrEnum):
    """Each value is a sentence for the user."""

    RIVAL = "Another list on the page looks almost as likely."
    FAINT = "These rows do not look much like a page's main list."
    TITLE = "Another text in these rows could be the title."
    PARTIAL = "The page has more rows like these, which were left out."
    COLUMN = "An example of a column was not found in these rows."


class _Found(Protocol):
    @property
    def keys(self) -> dict[str, Any]: ...
    @property
    def entries(self) -> list[Entry]: ...
    @property
    def score(self) -> float: ...


def doubts_about(best: _Found, others: Sequence[_Found], examples: Examples) -> tuple[Doubt, ...]:
    """The reasons for which a list that was found may not be the one that was meant."""
    found = set(_doubts(best, others, examples))
    return tuple(doubt for doubt in Doubt if doubt in found)


def _doubts(best: _Found, others: Sequence[_Found], examples: Examples) -> Iterator[Doubt]:
    if best.score < _FAINT_SCORE and not examples.are_binding:
        yield Doubt.FAINT
    if examples.columns.keys() - best.keys.get("fields", {}).keys():
        yield Doubt.COLUMN
    ours = {entry.title for entry in best.entries}
    for other in others:
        theirs = {entry.title for entry in other.entries}
        shared = len(ours & theirs)
        # A part of the list is no rival, unless it took several selectors to join it to much else.
        is_patched = ", " in str(best.keys.get("rows")) and len(theirs) < 0.85 * len(ours)
        if other.score < _CLOSE_RIVAL * best.score or (shared > 0.8 * len(theirs) and not is_patched):
            continue
        if other.keys.get("rows") == best.keys.get("rows"):
            yield Doubt.TITLE
        else:
            yield Doubt.PARTIAL if shared > 0.8 * len(ours) else Doubt.RIVAL
