"""Looks for the lists behind a URL, and offers a whole config for each, to `new` and to the dashboard."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from hotspider.config.catalogue import parse_source
from hotspider.config.lists import MAX_ENTRIES, ListSource
from hotspider.config.source import Render
from hotspider.config.writing import as_template, config_text
from hotspider.discovery.confirming import Doubt, has_second_page
from hotspider.discovery.evidence import Examples
from hotspider.discovery.search import CONVINCING, FoundList, find_list
from hotspider.errors import SourceError
from hotspider.health.responses import check_status
from hotspider.items import Entry, utc_now
from hotspider.lists.requests import ListRequests
from hotspider.messages import SCRIPT_WALLS, Reply
from hotspider.parsing.decoding import collapse, decode
from hotspider.parsing.markup import parse_html, text_of
from hotspider.parsing.urls import resolve

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

_MOST_MIN_ROWS = 10
_ANY_FORMAT = {"format": "feed"}
"""Makes a config valid before its rows are known."""

_FEED_LINKS = "//link[@rel='alternate'][contains(@type, 'rss') or contains(@type, 'atom')]/@href"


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
    reply: Reply
    """The response that the lists are in."""

    @property
    def is_sure(self) -> bool:
        return not self.doubts


def draft_lists(
    reply: Reply, examples: Examples | None = None, *, encoding: str | None = None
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


def _drafts(finding: FoundList, reply: Reply, request_keys: dict[str, Any]) -> Drafts:
    heading = finding.heading[:60].strip()

    def draft(found: FoundList) -> Draft:
        keys = {**({"title": heading} if heading else {}), **request_keys, **found.keys}
        if len(found.entries) >= MAX_ENTRIES:
            keys["limit"] = MAX_ENTRIES
        # Low enough for a quiet day, and high enough that a wall's few links are not taken for the list.
        keys["min_rows"] = max(1, min(_MOST_MIN_ROWS, len(found.entries) // 3))
        return Draft(keys, found.entries)

    return Drafts(draft(finding), [draft(other) for other in finding.runners_up], finding.doubts, reply)


class Survey:
    """With `may_move`, a finding may have a `url` key: another address that gives the list more simply."""

    def __init__(
        self,
        source: ListSource,
        fetcher: "Fetches",
        examples: Examples,
        *,
        may_move: bool,
        public_only: bool = False,
    ) -> None:
        self._source, self._fetcher, self._examples, self._may_move = source, fetcher, examples, may_move
        self._requests = ListRequests(source, utc_now(), {}, public_only)

    async def run(self) -> tuple[FoundList, Reply] | None:
        """The list, and the response that it is in. Raises SourceError."""
        render = self._source.render
        if render and not render.auto:
            return await self._in_browser()
        reply = await self._fetch(render=None)
        best = self._search(reply)
        if best and best[0].score >= CONVINCING:
            return best
        is_page = reply.status in (200, *SCRIPT_WALLS) and reply.media_type in ("text/html", "")
        if is_page and self._source.http_method == "GET" and re.search(rb"(?i)<script", reply.body):
            try:
                scripted = await self._in_browser()
            except SourceError as error:
                if not (best := best or await self._in_feed(reply)):
                    message = (
                        f"Found no list in the page itself, and could not run its scripts. {error.message}"
                    )
                    raise SourceError(error.cause, message, error.advice) from None
            else:
                if scripted and (not best or scripted[0].score > 1.2 * best[0].score):
                    return scripted
        check_status(reply)
        return best or await self._in_feed(reply)

    async def _fetch(self, render: Render | None) -> Reply:
        for request in self._requests.warm_ups(render=render and Render()):
            await self._fetcher.fetch(request)
        return await self._fetcher.fetch(self._requests.page(0, render=render))

    def _search(self, reply: Reply, **keys: object) -> tuple[FoundList, Reply] | None:
        finding = find_list(reply, self._examples, self._source.encoding) if reply.status == 200 else None
        return (finding.reached_by(**keys), reply) if finding else None

    async def _at(self, url: str) -> tuple[FoundList, Reply] | None:
        if self._may_move:
            with suppress(SourceError):
                return self._search(await self._fetcher.fetch(self._requests.link(url)), url=as_template(url))
        return None

    async def _in_feed(self, reply: Reply) -> tuple[FoundList, Reply] | None:
        links = (resolve(href, reply.url) for href in parse_html(decode(reply)).xpath(_FEED_LINKS))
        return await self._at(url) if (url := next(links, None)) else None

    async def _in_browser(self) -> tuple[FoundList, Reply] | None:
        render = self._source.render
        # What the old config waits for or captures may be just what has gone.
        page = await self._fetch(
            render.model_copy(update={"wait_for": None, "capture": None}) if render else Render()
        )
        in_page = self._search(page, render="auto")
        shown = text_of(parse_html(decode(page)))
        # A response is the page's list only if the page shows it, and nothing much better.
        in_ajax = []
        for ajax in page.ajax:
            with suppress(SourceError):
                if (found := self._search(ajax)) and _is_shown(found[0], shown):
                    in_ajax.append(found)
        if not in_ajax:
            return in_page
        finding, ajax = max(in_ajax, key=lambda found: found[0].score)
        if in_page and in_page[0].score > finding.score:
            in_rows = "\n".join(entry.title for entry in in_page[0].entries)
            if not _is_shown(finding, in_rows):
                return in_page
        heading = in_page[0].heading if in_page else ""
        score = max(finding.score, in_page[0].score if in_page else 0)
        # Some calls work only from the page, with its cookies or a signature.
        if (alone := await self._at(ajax.url)) and alone[0].keys.get("rows") == finding.keys.get("rows"):
            return replace(alone[0], heading=heading, score=score), alone[1]
        captured = finding.reached_by(render={"capture": _pattern(ajax, page.ajax)})
        return replace(captured, heading=heading, score=score), ajax


def _is_shown(finding: FoundList, text: str) -> bool:
    first = finding.entries[:10]
    return sum(collapse(entry.title)[:20] in text for entry in first) >= len(first) / 2


def _pattern(wanted: Reply, replies: tuple[Reply, ...]) -> str:
    """A regex for one Ajax call's URL: its path, and a parameter if another call has the same path."""
    address = urlsplit(wanted.url)
    others = [reply.url for reply in replies[: replies.index(wanted)] if address.path in reply.url]
    own = (pair for pair in address.query.split("&") if not any(pair in url for url in others))
    return re.escape(address.path) + (rf".*{re.escape(next(own, ''))}" if others else "")
