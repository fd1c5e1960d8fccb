"""Whole configs for the lists of a page, as `hotspider new` and the dashboard offer them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hotspider.config.catalogue import parse_source
from hotspider.config.lists import MAX_ENTRIES, ListSource
from hotspider.content import Content
from hotspider.discovery.confirming import has_second_page
from hotspider.discovery.doubts import Doubt
from hotspider.discovery.evidence import Examples
from hotspider.discovery.search import Finding, find_list
from hotspider.discovery.survey import Survey
from hotspider.discovery.writing import as_template, config_text
from hotspider.items import Entry

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

_MOST_MIN_ROWS = 10
_ANY_FORMAT = {"format": "feed"}
"""Makes a config valid before its rows are known."""


@dataclass(frozen=True)
class Draft:
    keys: dict[str, Any]
    """A whole config, in the order in which it is written."""
    entries: list[Entry]
    """What that config reads from the response."""

    @property
    def text(self) -> str:
        return config_text(self.keys)


@dataclass(frozen=True)
class Drafts:
    best: Draft
    runners_up: list[Draft]
    """The page's other lists, and other readings of the best one. The likeliest is first."""
    doubts: tuple[Doubt, ...]
    """Why the best one may be wrong."""
    reply: Content
    """The response that the lists are in."""

    @property
    def is_sure(self) -> bool:
        return not self.doubts


def draft_lists(
    reply: Content, examples: Examples | None = None, *, encoding: str | None = None
) -> Drafts | None:
    """The lists in a response, or None if it has none. Raises SourceError if it cannot be searched.

    To steer it, give `Examples(["a title"], columns={"price": "€12.50"})`.
    """
    keys = _request_keys(reply.url, encoding)
    finding = find_list(reply, examples or Examples(), _source(keys | _ANY_FORMAT).encoding)
    return _drafts(finding, reply, keys) if finding else None


async def draft_lists_at(
    url: str,
    fetcher: "Fetches",
    examples: Examples | None = None,
    *,
    encoding: str | None = None,
    public_only: bool = False,
) -> Drafts | None:
    """As `draft_lists`, for an address. It may go on to the page's feed, its Ajax calls or the browser."""
    keys = _request_keys(url, encoding)
    survey = Survey(
        _source(keys | _ANY_FORMAT), fetcher, examples or Examples(), may_move=True, public_only=public_only
    )
    found = await survey.run()
    if not found:
        return None
    drafts = _drafts(*found, keys)
    if "paging" in drafts.best.keys and not await has_second_page(
        _source(drafts.best.keys), drafts.reply, fetcher, public_only
    ):
        for draft in (drafts.best, *drafts.runners_up):
            draft.keys.pop("paging", None)
    return drafts


def _request_keys(url: str, encoding: str | None) -> dict[str, Any]:
    return {"url": as_template(url), **({"encoding": encoding} if encoding else {})}


def _source(keys: dict[str, Any]) -> ListSource:
    """Raises UsageError for a bad address or encoding."""
    source = parse_source(config_text(keys), "new")
    assert isinstance(source, ListSource)
    return source


def _drafts(finding: Finding, reply: Content, request_keys: dict[str, Any]) -> Drafts:
    heading = finding.heading[:60].strip()

    def draft(found: Finding) -> Draft:
        keys = {**({"title": heading} if heading else {}), **request_keys, **found.keys}
        if len(found.entries) >= MAX_ENTRIES:
            keys["limit"] = MAX_ENTRIES
        # Low enough for a quiet day, and high enough that a wall's few links are not taken for the list.
        keys["min_rows"] = max(1, min(_MOST_MIN_ROWS, len(found.entries) // 3))
        return Draft(keys, found.entries)

    return Drafts(draft(finding), [draft(other) for other in finding.runners_up], finding.doubts, reply)
