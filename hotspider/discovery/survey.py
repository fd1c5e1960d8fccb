"""Looks for the list behind a URL: in the response, else in its feed, its Ajax calls or the rendered page."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from hotspider.config.lists import ListSource
from hotspider.config.source import Render
from hotspider.content import SCRIPT_WALLS, Content
from hotspider.crawling.list_reader import check_status
from hotspider.crawling.list_requests import ListRequests
from hotspider.discovery.evidence import Examples
from hotspider.discovery.search import CONVINCING, Finding, find_list
from hotspider.discovery.writing import as_template
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.parsing.markup import parse_html, text_of
from hotspider.parsing.text import collapse, decode
from hotspider.parsing.urls import resolve

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

_FEED_LINKS = "//link[@rel='alternate'][contains(@type, 'rss') or contains(@type, 'atom')]/@href"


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

    async def run(self) -> tuple[Finding, Content] | None:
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

    async def _fetch(self, render: Render | None) -> Content:
        for request in self._requests.warm_ups(render=render and Render()):
            await self._fetcher.fetch(request)
        return await self._fetcher.fetch(self._requests.page(0, render=render))

    def _search(self, reply: Content, **keys: object) -> tuple[Finding, Content] | None:
        finding = find_list(reply, self._examples, self._source.encoding) if reply.status == 200 else None
        return (finding.reached_by(**keys), reply) if finding else None

    async def _at(self, url: str) -> tuple[Finding, Content] | None:
        if self._may_move:
            with suppress(SourceError):
                return self._search(await self._fetcher.fetch(self._requests.link(url)), url=as_template(url))
        return None

    async def _in_feed(self, reply: Content) -> tuple[Finding, Content] | None:
        links = (resolve(href, reply.url) for href in parse_html(decode(reply)).xpath(_FEED_LINKS))
        return await self._at(url) if (url := next(links, None)) else None

    async def _in_browser(self) -> tuple[Finding, Content] | None:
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


def _is_shown(finding: Finding, text: str) -> bool:
    first = finding.entries[:10]
    return sum(collapse(entry.title)[:20] in text for entry in first) >= len(first) / 2


def _pattern(wanted: Content, replies: tuple[Content, ...]) -> str:
    """A regex for one Ajax call's URL: its path, and a parameter if another call has the same path."""
    address = urlsplit(wanted.url)
    others = [reply.url for reply in replies[: replies.index(wanted)] if address.path in reply.url]
    own = (pair for pair in address.query.split("&") if not any(pair in url for url in others))
    return re.escape(address.path) + (rf".*{re.escape(next(own, ''))}" if others else "")
