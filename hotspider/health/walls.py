"""Tells a page that has moved or changed from a site that has begun to answer every URL alike."""

import hashlib
import re
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import takewhile
from operator import eq
from typing import Protocol

from cachetools import LRUCache
from scrapy.crawler import Crawler

from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetcher
from hotspider.fetching.requests import REDIRECT_STATUSES
from hotspider.messages import Reply
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.urls import resolve
from hotspider.parsing.walls import has_notice_words, has_wall_words, is_login_url
from hotspider.sites.requests import site_request
from hotspider.sites.run import SiteRun
from hotspider.storage.frontier import Frontier, Target
from hotspider.storage.pages import Pages

_PERMANENT_REDIRECTS = (301, 308)
_TOO_MANY_ALIKE = 3
_BELIEVED_AFTER = 3
_LONGEST_WALL = 2000
_LONGEST_NOTICE = 600
_PASSAGE_LENGTH = 200
_LONGEST_COMPARED = 20_000
_WORD = re.compile(r"[^\W\d]+")
_ADVICE = "If the site wants a login, renew the cookie under `headers`, or set `login`."
_MAY_BE_WALL = "The site may be sending a wall or an error page."

_NEIGHBOURS_PROBED = 2
_PROBE_SAMPLE = 200


class PageWords:
    """What a page says. A wall may differ from one URL to the next, by a request's id or a time."""

    def __init__(self, title: str, text: str, *, has_menus: bool = False) -> None:
        self.title, self.text = title, text[:_LONGEST_COMPARED]
        self.has_menus = has_menus
        """Earlier releases stored all the visible text."""
        self.length = len(text)

    def is_like(self, other: "PageWords") -> bool:
        return self.title == other.title and _overlap(self.text, other.text) >= 0.7

    def replaces(self, before: "PageWords") -> bool:
        """It is another page, and no edit of that one."""
        return len(self.text) < len(before.text) / 2 or _overlap(self.title, before.title) <= 0.7

    def added_to(self, before: "PageWords") -> str:
        """The lines that are new. One that was only cut short is not."""
        return "\n".join(line for line in self.text.splitlines() if line.rstrip(".… ") not in before.text)

    def is_notice_in_place_of(self, before: "PageWords") -> bool:
        """Much has gone, and the little that has come says that it is for members. Menus may stay."""
        added = self.added_to(before)
        lost = before.length - self.length + len(added)
        is_much = lost > before.length / 2 or lost > max(_PASSAGE_LENGTH, 3 * len(added))
        if not is_much or len(added) > _LONGEST_NOTICE:
            return False
        if lost < _LONGEST_NOTICE and has_notice_words(before.added_to(self)):  # one notice for another
            return False
        return has_notice_words(added if self.title == before.title else f"{self.title}\n{added}")


class Probe(Protocol):
    async def stored(self, target: Target) -> PageWords: ...

    async def stored_with_frame(self, target: Target) -> PageWords: ...

    async def is_confirmed(self, answer: str, target: Target) -> bool: ...

    async def others_redirect_to(self, place: str, target: Target) -> bool: ...

    async def others_have_become(self, now: PageWords, before: PageWords, target: Target) -> bool: ...


class SiteWalls:
    """Each check raises SourceError, so that the stored page stands and its URL is tried again."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._alike: LRUCache[str, set[str]] = LRUCache(1000)
        # What the probe has shown to be walls.
        self._places: deque[str] = deque(maxlen=10)
        self._wordings: deque[PageWords] = deque(maxlen=10)

    async def check_redirect(self, target: Target, url: str, status: int, *, site_works: bool) -> None:
        if _is_believed(target, site_works):
            return
        if leads_to_login(target, url, status):
            raise SourceError(Cause.LOGIN, f"{target.url} redirects to a login page.", _ADVICE)
        place, is_temporary = place_of(url), status not in _PERMANENT_REDIRECTS
        if not target.is_stored or target.url.startswith(f"{place}?"):
            return
        if not (is_temporary or is_login_url(url)):  # pages are often merged, or sent home when removed
            return
        if not (place in self._places or (is_temporary and self._is_common(place, target))):
            if not await self._probe.others_redirect_to(place, target):
                return
            self._places.append(place)
        raise SourceError(Cause.REDIRECT, f"{target.url} redirects to {place}, as other pages do.", _ADVICE)

    async def check_change(
        self, target: Target, page: ParsedPage, *, is_whole: bool, site_works: bool
    ) -> None:
        """`is_whole` says that its fingerprint is that of the whole page, read as it was before."""
        title, now, before = page.title, PageWords(page.title, page.text), await self._probe.stored(target)
        if before.has_menus and len(before.added_to(PageWords(title, page.whole_text))) * 10 < len(
            before.text
        ):
            return  # it is only read differently
        is_believed = _is_believed(target, site_works)
        if _reads_like_wall(target, page) and not (is_believed and has_wall_words(before.title)):
            raise SourceError(Cause.LOGIN, f"{target.url} has become “{title[:60]}”.", _ADVICE)
        if now.is_notice_in_place_of(before) or (is_whole and await self._has_notice_in_frame(target, page)):
            raise SourceError(Cause.LOGIN, f"{target.url} has become a notice for members.", _ADVICE)
        if is_believed:
            return
        is_common = is_whole and self._is_common(page.fingerprint, target)
        if is_common or await self._is_wording_of_others(now, before, target):
            message = f"{target.url} has become “{title[:60]}”, just as other pages have."
            raise SourceError(Cause.UNREADABLE, message, _MAY_BE_WALL)
        is_blank = before.length and not page.whole_text
        if is_blank or (is_whole and now.length < min(before.length / 2, before.length - _PASSAGE_LENGTH)):
            await self._check_loss(target, now.added_to(before))

    async def _is_wording_of_others(self, now: PageWords, before: PageWords, target: Target) -> bool:
        if any(map(now.is_like, self._wordings)):
            return True
        if is_shared := await self._probe.others_have_become(now, before, target):
            self._wordings.append(now)
        return is_shared

    async def _has_notice_in_frame(self, target: Target, page: ParsedPage) -> bool:
        """A short notice may not be taken for the page's main content."""
        before = await self._probe.stored_with_frame(target)
        return PageWords("", page.compared_text).is_notice_in_place_of(before)

    async def _check_loss(self, target: Target, added: str) -> None:
        """A notice in unknown words shows only when another page gives it too, so the first must wait."""
        answer = hashlib.sha256(" ".join(_WORD.findall(added)).encode(errors="replace")).hexdigest()[:32]
        if not await self._probe.is_confirmed(answer, target):
            message = f"{target.url} has lost most of its text, which is kept until that is confirmed."
            raise SourceError(Cause.UNREADABLE, message, _MAY_BE_WALL)

    def check_new(self, target: Target, page: ParsedPage, *, site_works: bool) -> None:
        """One page called "Sign in" is the site's own. Many are a session that has ended during the crawl."""
        may_be_wall = _reads_like_wall(target, page) and not _is_believed(target, site_works)
        if may_be_wall and self._is_common(page.title, target):
            raise SourceError(
                Cause.LOGIN, f"{target.url} is “{page.title[:60]}”, as other pages are.", _ADVICE
            )

    def _is_common(self, answer: str, target: Target) -> bool:
        """Counts the pages that differed until now. It finds a wall that stands only here and there."""
        earlier = self._alike.setdefault(answer, set())
        if len(earlier) < _TOO_MANY_ALIKE:
            earlier.add(target.fingerprint or target.id)
        return len(earlier) == _TOO_MANY_ALIKE


def leads_to_login(target: Target, url: str, status: int) -> bool:
    """A page that has moved for good to /guide/auth has only moved."""
    return status not in _PERMANENT_REDIRECTS and is_login_url(url) and not is_login_url(target.url)


def place_of(url: str) -> str:
    """Without the query, where a wall notes the page that was asked for."""
    return url.partition("?")[0]


def _reads_like_wall(target: Target, page: ParsedPage) -> bool:
    return (
        len(page.whole_text) < _LONGEST_WALL and has_wall_words(page.title) and not is_login_url(target.url)
    )


def _is_believed(target: Target, site_works: bool) -> bool:
    """While the rest of the site works, an answer that persists is the page's own."""
    return site_works and target.failures >= _BELIEVED_AFTER


def _overlap(one: str, other: str) -> float:
    """The share of their words that both have, numbers aside."""
    words, others = (set(_WORD.findall(text.casefold())) for text in (one, other))
    return 2 * len(words & others) / (len(words) + len(others)) if words or others else 1.0


class WallProbe:
    """Its requests are no visits: nothing that they bring is stored, and no spider middleware sees them."""

    def __init__(self, crawler: Crawler, run: SiteRun, parse: Callable[[Reply], Awaitable[ParsedPage]]):
        self._fetcher, self._run, self._parse = Fetcher(crawler), run, parse

    async def stored(self, target: Target) -> PageWords:
        page = await Pages(self._fetcher.store).get(target.id) or {}
        return PageWords(page.get("title", ""), page.get("text", ""), has_menus="markdown" not in page)

    async def stored_with_frame(self, target: Target) -> PageWords:
        return PageWords("", (await Pages(self._fetcher.store).version(target.id)).text)

    async def is_confirmed(self, answer: str, target: Target) -> bool:
        """The page's last visit was doubted too, and no other page is doubted for this answer."""
        pages = Pages(self._fetcher.store)
        was_doubted, is_shared = await pages.doubt(target.id, self._run.source.name, answer)
        return was_doubted and target.failures > 0 and not is_shared

    async def others_redirect_to(self, place: str, target: Target) -> bool:
        async def agrees(other: Target, reply: Reply) -> bool:
            url = reply.status in REDIRECT_STATUSES and resolve(reply.headers.get("location", ""), other.url)
            return bool(url) and place_of(str(url)) == place

        return await self._all_agree(target, agrees, apart_from=place)

    async def others_have_become(self, now: PageWords, before: PageWords, target: Target) -> bool:
        """Only pages count that differed from this one until now."""
        if not now.replaces(before):
            return False

        async def agrees(other: Target, reply: Reply) -> bool:
            if not 200 <= reply.status < 300:
                return False
            page = await self._parse(reply)
            is_alike = page.fingerprint != other.fingerprint and now.is_like(PageWords(page.title, page.text))
            return is_alike and not before.is_like(await self.stored(other))

        return await self._all_agree(target, agrees)

    async def _all_agree(
        self, target: Target, agrees: Callable[[Target, Reply], Awaitable[bool]], apart_from: str = ""
    ) -> bool:
        run = self._run
        others = [
            one
            for one in await Frontier(self._fetcher.store).sample(run.source.name, _PROBE_SAMPLE)
            if one.share and one.host == target.host and one.id != target.id
            if place_of(one.url) != apart_from and not run.refusal(one)
        ]
        # A wall may stand around one part of a site, and leave its home page open.
        others.sort(
            key=lambda one: (sum(takewhile(bool, map(eq, one.url, target.url))), one.depth), reverse=True
        )
        for other in others[:_NEIGHBOURS_PROBED]:
            request = site_request(run, other, other.url, render=run.rendering.needs_browser(other))
            try:
                if not await agrees(other, await self._fetcher.fetch(request)):
                    return False
            except SourceError:
                return False
        return bool(others)
