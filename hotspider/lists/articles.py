"""`article`: reads the page behind an entry, after its snapshot is stored and out of its list's way."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.cookies import CookieJar

from hotspider import signals
from hotspider.config.lists import ListSource
from hotspider.config.requests import literal_origin
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetcher, Fetches
from hotspider.fetching.requests import MAX_REDIRECTS, REDIRECT_STATUSES, request_for
from hotspider.items import Page, Snapshot, utc_now
from hotspider.lists.requests import ListRequests
from hotspider.parsing.urls import host_of, resolve, url_key, web_url
from hotspider.services import Services, Shared
from hotspider.storage.articles import Articles
from hotspider.storage.entries import entry_id
from hotspider.storage.store import Store, StoreFailure

logger = logging.getLogger(__name__)

TIMEOUT = 15.0
_HOSTS_AT_ONCE = 16
_LONGEST_STUB = 500


@dataclass(eq=False)
class ArticleLink:
    source: ListSource
    entry: str
    title: str
    url: str


async def fetch_article(
    fetcher: Fetches, link: ArticleLink, *, allow_private: bool = False
) -> tuple[Page, str]:
    """The article and its opening. Raises SourceError.

    Redirects are followed here, since a link that has left the source's own hosts stays a stranger's.
    """
    from hotspider.parsing.articles import check_link, opening_of
    from hotspider.parsing.page import read_content
    from hotspider.parsing.walls import was_sent_to_login

    source, url, is_own = link.source, link.url, True
    requests, jar = ListRequests(source, utc_now(), {}, public_only=False), CookieJar()
    for _ in range(MAX_REDIRECTS):
        check_link(url, link.title)
        if was_sent_to_login(link.url, url) or (_is_home(url) and not _is_home(link.url)):
            raise SourceError(Cause.REDIRECT, "The link leads to a login or a home page.")
        if is_own := is_own and requests.is_own(url):
            request = requests.link(url, follow_redirects=False, accepts=_is_readable)
        elif requests.context.mask(url) != url:
            raise SourceError(Cause.ADDRESS, "The link would carry a secret to another host.")
        else:
            request = _strangers_request(source, url, jar, public_only=not allow_private)
        request.meta.update(dont_retry=True, download_timeout=min(source.timeout, TIMEOUT))
        reply = await fetcher.fetch(request)
        if reply.status in REDIRECT_STATUSES and (target := resolve(reply.headers.get("location", ""), url)):
            url = target
            continue
        if reply.status != 200:
            raise SourceError(Cause.HTTP, f"The page answers HTTP {reply.status}.")
        content = await asyncio.to_thread(read_content, reply)
        if content.refresh and len(content.text) < _LONGEST_STUB:
            url = content.refresh
            continue
        if content.noindex:
            raise SourceError(Cause.ROBOTS, "The page asks not to be kept (noindex).")
        content.hide(requests.context.secrets)
        opening = await asyncio.to_thread(opening_of, content, link.title)
        content.title = content.title or link.title
        return content.as_item(source.name, reply.url, 1, reply.status), opening
    raise SourceError(Cause.REDIRECT, "The link redirects too many times.")


def _strangers_request(source: ListSource, url: str, jar: CookieJar, *, public_only: bool) -> Request:
    """Of the source it has only the proxy, and a pace that is no quicker than the default."""
    plain = {"login": None, "headers": dict[str, str](), "robots": None}
    pace = {"delay": max(source.delay, 1.0), "concurrency": 1}
    request = request_for(
        url,
        source=source.model_copy(update={**plain, **pace}),
        follow_redirects=False,
        public_only=public_only,
        accepts=_is_readable,
    )
    request.meta["cookiejar"] = jar
    return request


def _is_readable(media_type: str) -> bool:
    return not media_type or "html" in media_type or media_type == "application/pdf"


def _is_home(url: str) -> bool:
    return urlsplit(url)[2:4] in (("", ""), ("/", ""))


async def store_outcome(
    store: Store, link: ArticleLink, fetching: Awaitable[tuple[Page, str]]
) -> Page | None:
    """Waits for `fetch_article`. None if that gave no article."""
    try:
        page, opening = await fetching
    except SourceError as error:
        logger.debug("%s: no article at %s. %s", link.source.name, link.url, error.message)
        await Articles(store).give_up(link.entry, error.message)
        return None
    await Articles(store).save(link.entry, page, host_of(page.url), opening)
    return page


@dataclass(eq=False)
class _WaitingLink(ArticleLink):
    rank: int
    is_urgent: bool = False
    is_claimed: bool = False
    interruptions: int = 0
    done: asyncio.Event = field(default_factory=asyncio.Event)


class ArticleReader(Shared):
    """A crawl's articles, one at a time from each host. What it leaves is offered by the next snapshot."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._waiting: dict[str, dict[str, _WaitingLink]] = {}
        """By host and entry."""
        self._workers: dict[str, asyncio.Task[None]] = {}
        self._fetching: dict[str, asyncio.Task[tuple[Page, str]]] = {}
        self._visited = Counter[str]()
        self._slots = asyncio.Semaphore(_HOSTS_AT_ONCE)
        self._is_stopped = False
        crawler.signals.connect(self._stop, signals.downloader_closed)

    async def add(self, source: ListSource, snapshot: Snapshot) -> None:
        """A link that several rows share is the article of none of them."""
        if not source.article:
            return
        rows = [(row, url) for row in snapshot.entries if (url := row.url and web_url(row.url))]
        uses, last = Counter(url_key(url) for _, url in rows), source.article.max_rank
        links = [
            _WaitingLink(source, entry_id(source.name, row.key), row.title, url, row.rank)
            for row, url in rows
            if uses[url_key(url)] == 1 and row.rank <= (last or row.rank)
        ]
        store = Services.of(self.crawler).optional_store
        unread = await store.attempt(Articles, lambda stored: stored.unread(one.entry for one in links)) or ()
        for link in (one for one in links if one.entry in unread):
            self._waiting.setdefault(host_of(link.url), {}).setdefault(link.entry, link)
            self._resume(host_of(link.url))

    @contextmanager
    def giving_way(self, source: ListSource) -> Iterator[None]:
        """While a list is visited, its host is asked for no article. One that is under way is begun again."""
        host = host_of(origin) if (origin := literal_origin(source.url)) else ""
        self._visited[host] += 1
        if fetching := self._fetching.get(host):
            fetching.cancel()
        try:
            yield
        finally:
            self._visited[host] -= 1
            self._resume(host)

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting) and not self._is_stopped

    async def hurry(self, entries: Collection[str], seconds: float) -> None:
        """Read the articles of these first, and wait so long for them."""
        links = [link for own in self._waiting.values() for link in own.values() if link.entry in entries]
        links = [link for link in links if not link.is_urgent]  # each is waited for once
        for link in links:
            link.is_urgent = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for link in links:
                    await link.done.wait()

    async def finish(self) -> None:
        if count := sum(map(len, self._waiting.values())):
            logger.info("Articles that are still to be read: %d.", count)
        while self._workers:
            await asyncio.wait(self._workers.values())

    def _resume(self, host: str) -> None:
        if host in self._waiting and not (host in self._workers or self._visited[host] or self._is_stopped):
            self._workers[host] = asyncio.create_task(self._work(host))

    def _stop(self) -> None:
        self._is_stopped = True
        for worker in self._workers.values():
            worker.cancel()

    async def _work(self, host: str) -> None:
        links = self._waiting[host]
        try:
            while links and not self._visited[host]:
                async with self._slots:
                    link = min(
                        links.values(), key=lambda one: (one.interruptions, not one.is_urgent, one.rank)
                    )
                    try:
                        if not await self._read(host, link):
                            continue
                    except StoreFailure:  # the list's own visit tells of that
                        links.clear()
                    except Exception:  # one page must not end the reading of the others
                        logger.exception("The article at %s could not be read.", link.url)
                    links.pop(link.entry, None)
                    link.done.set()
        finally:
            del self._workers[host]
            if not links:
                del self._waiting[host]

    async def _read(self, host: str, link: _WaitingLink) -> bool:
        """False if it had to give way."""
        store = Services.of(self.crawler).store
        if not (link.is_claimed or await Articles(store).claim(link.entry)):
            return True
        link.is_claimed = True
        if self._visited[host]:
            return False
        fetching = self._fetching[host] = asyncio.create_task(fetch_article(Fetcher(self.crawler), link))
        try:
            await asyncio.wait([fetching])
        finally:
            self._fetching.pop(host).cancel()
        if fetching.cancelled():
            link.interruptions += 1
            return False
        page = await store_outcome(store, link, fetching)
        self.crawler.stats.inc_value("articles/read" if page else "articles/without")
        if page:
            await self.crawler.signals.send_catch_log_async(signals.pages_stored, pages=[page])
        return True
