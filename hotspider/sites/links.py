"""Which of the URLs that a site's pages and sitemaps mention go into the frontier, and how urgently."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import parse_qsl, unquote

from hotspider.config.sites import SiteSource
from hotspider.config.values import matches_any
from hotspider.parsing.actions import ACTS, ADVICE, ActionGuard, without_nonces
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.sitemaps import SitemapEntry
from hotspider.parsing.urls import (
    host_of,
    origin_of,
    parent_urls,
    path_and_query,
    split_login,
    url_key,
    web_url,
)
from hotspider.sites.mime import MimePolicy
from hotspider.storage.frontier import Link, url_id
from hotspider.text.keywords import word_stem
from hotspider.text.spelling import spellings

_SITEMAP_ORDER, _START_ORDER = -2.0, -1.0
_MAX_OFFERS_REMEMBERED = 100_000

logger = logging.getLogger(__name__)

_MOST_URLS_NAMED = 100

_ANCHOR_WEIGHT, _URL_WEIGHT, _PARENT_WEIGHT = 0.35, 0.35, 0.3
_PASSING_MENTION = 0.2
"""A page less relevant than this lends its links nothing, or they would all go before the site's hubs."""
_TITLE_WEIGHT = 0.3
_HALF_RELEVANT_DENSITY = 1 / 1000
"""Keywords per character at which a text counts as half relevant."""
_SHORTEST_FOCUS_TEXT = 1000
_LONGEST_FOCUS_TEXT = 200_000
_PAGE_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp)$")


class LinkFinder:
    def __init__(self, source: SiteSource, skipped: Counter[str]) -> None:
        self._source, self._skipped = source, skipped
        self.bounds = SiteBounds(source)
        self._focuser = Focuser(source.focus.keywords) if source.focus else None
        self.start_urls = _resolved(source.start_urls)
        # The best depth and order offered for each URL. Most links stop here, before they cost anything.
        # It is a plain dict, emptied when full, because a look-up in a cachetools cache is much slower.
        self._offered: dict[str, tuple[int, float]] = {}

    def id_of(self, url: str) -> str:
        source = self._source
        return url_id(source.name, url_key(url, source.ignore_params, keep_route=bool(source.render)))

    def is_start(self, link: Link) -> bool:
        """A start URL, or where one has led. Sitemap entries have depth 0 too."""
        return not link.is_sitemap and (link.url in self.start_urls or link.order == _START_ORDER)

    def seeds(self) -> list[Link]:
        starts = [self._link(url, 0, _START_ORDER) for url in self.start_urls]
        return [*starts, *self._parents(self.start_urls, 0), *self.named_sitemaps()]

    def named_sitemaps(self) -> list[Link]:
        named = self._source.sitemaps if isinstance(self._source.sitemaps, list) else []
        return list(map(self.sitemap, _resolved(named)))

    def sitemaps_of(self, origin: str, in_robots: Iterable[str]) -> list[Link]:
        """Those that robots.txt names, or else the usual address."""
        if self._source.sitemaps is not True or host_of(origin) not in self.bounds.hosts:
            return []
        if (named := list(map(self.sitemap, in_robots))) or not self.may_guess(host_of(origin)):
            return named
        return [self.sitemap(f"{origin}/sitemap.xml", is_guess=True)]

    def may_guess(self, host: str) -> bool:
        """A crawl that stays near its start is not widened on a guess, nor a login risked on one."""
        source = self._source
        is_whole_site = source.sitemaps is True and source.max_depth is None
        return is_whole_site and host in self.bounds.hosts and not source.has_credentials

    def sitemap(self, url: str, hops: int = 0, *, is_guess: bool = False) -> Link:
        name = url_id(self._source.name, f"{'guessed ' * is_guess}sitemap {url}")
        link = Link(id=name, host=host_of(url), url=url, depth=0, order=_SITEMAP_ORDER, is_sitemap=True)
        link.hops, link.is_guess = hops, is_guess
        return link

    def on_page(self, page: ParsedPage, url: str, depth: int) -> list[Link]:
        marks = self._marks(page, depth + 1)
        if not self._focuser:
            links = self._at_depth(page.links, depth + 1)
        else:
            relevance = self._focuser.relevance(page)
            orders = (
                (link, self._order(link, depth + 1, anchor, relevance)) for link, anchor in page.links.items()
            )
            links = [link for found, order in orders if (link := self._offer(found, depth + 1, order))]
        return [*marks, *links, *self._parents([url, *(link.url for link in links)], depth + 1)]

    def _marks(self, page: ParsedPage, depth: int) -> list[Link]:
        """What acts by its markup alone is noted in the frontier, so that nothing else leads there later."""
        bounds, marks = self.bounds, []
        for url in (page.acting_links | page.form_links).difference(self.start_urls):
            if not bounds.guard.applies_to(url) or bounds.refusal(url):
                continue
            if url in page.acting_links:
                bounds.marked.add(url)
                self._offered[url] = (0, _SITEMAP_ORDER)  # it is counted when the frontier gives it out
                marks.append(replace(self._link(url, depth, self._order(url, depth)), acts=True))
            else:
                self._skipped[bounds.report_action(url)] += 1
        return marks

    def again(self, urls: list[str], depth: int) -> list[Link]:
        """A stored page's links. They are not remembered, since the caller may fail to store them."""
        if self._source.max_depth is not None and depth > self._source.max_depth:
            return []
        return [
            self._link(url, depth, self._order(url, depth)) for url in urls if not self.bounds.refusal(url)
        ]

    def _at_depth(self, urls: Iterable[str], depth: int) -> list[Link]:
        offered, unknown = self._offered.get, (depth + 1, 0.0)
        news = [url for url in urls if offered(url, unknown)[0] > depth]
        return [link for url in news if (link := self._offer(url, depth, self._order(url, depth)))]

    def in_sitemap(self, entry: SitemapEntry) -> Iterator[Link]:
        if reason := self.bounds.refusal(entry.url):
            self._skipped[reason] += 1
            return
        link = self._link(entry.url, 0, self._order(entry.url, 0, priority=entry.priority))
        link.priority, link.changefreq, link.lastmod = entry.priority, entry.changefreq, entry.lastmod
        yield link
        yield from self._parents([entry.url], 0)

    def instead_of(self, old: Link, url: str) -> Link:
        """A redirect's or a canonical link's target takes the place of the URL that led to it."""
        link = self._link(url, old.depth, old.order)
        link.hops = old.hops + 1
        return link

    def _parents(self, urls: list[str], depth: int) -> list[Link]:
        if not self._source.ascend:
            return []
        return self._at_depth({parent for url in urls for parent in parent_urls(url)}, depth)

    def _offer(self, url: str, depth: int, order: float) -> Link | None:
        best = self._offered.get(url)
        if best and best[0] <= depth and best[1] <= order:
            return None
        if len(self._offered) >= _MAX_OFFERS_REMEMBERED:
            self._offered.clear()
        if reason := self.bounds.refusal(url):
            self._offered[url] = (0, _SITEMAP_ORDER)
            self._skipped[reason] += 1
            return None
        self._offered[url] = (min(depth, best[0]), min(order, best[1])) if best else (depth, order)
        if self._source.max_depth is not None and depth > self._source.max_depth:
            self._skipped["beyond max_depth"] += not best
            return None
        return self._link(url, depth, order)

    def _link(self, url: str, depth: int, order: float) -> Link:
        return Link(id=self.id_of(url), host=host_of(url), url=url, depth=depth, order=order)

    def _order(
        self, url: str, depth: int, anchor: str = "", relevance: float = 0.0, priority: float | None = None
    ) -> float:
        """Shallow first, then by sitemap priority. A focus outweighs both."""
        order = depth + 0.9 * (1 - (0.5 if priority is None else priority))
        return 1 - self._focuser.promise(url, anchor, relevance) + order / 1e6 if self._focuser else order


def is_denied(source: SiteSource, url: str) -> bool:
    """Whether a stored page is one that the source's `deny` now excludes. A start URL never is."""
    return matches_any(source.deny, url) and url not in _resolved(source.start_urls)


def _resolved(urls: list[str]) -> list[str]:
    return [split_login(url)[0] for one in urls if (url := web_url(one))]


class SiteBounds:
    """Which URLs belong to a site."""

    def __init__(self, source: SiteSource) -> None:
        starts = filter(None, map(web_url, source.start_urls))
        bare = {host_of(url).removeprefix("www.") for url in starts}
        self.hosts = frozenset(bare | {f"www.{host}" for host in bare})
        self._allow, self._deny = source.allow, source.deny
        self._mime, self._login = MimePolicy(source), source.login
        self._passwords = set(source.login.passwords if source.login else ()) - {""}
        self.guard = ActionGuard(source)
        self.marked: set[str] = set()
        """The URLs that act by their pages' markup. The frontier keeps them too, but learns of them later."""
        self._named: set[str] = set()

    def report_action(self, url: str) -> str:
        """Name the first links that are skipped because they act, and give the reason."""
        if len(self._named) < _MOST_URLS_NAMED and (shown := without_nonces(url)) not in self._named:
            logger.info("%s is not followed: it %s. %s", shown, ACTS, "" if self._named else ADVICE)
            self._named.add(shown)
        return ACTS

    def refusal(self, url: str) -> str | None:
        """Why a link is not followed, or None if it is."""
        if host_of(url) not in self.hosts:
            return "off-site"
        if self._passwords and self._passwords & {value for _, value in parse_qsl(path_and_query(url)[1])}:
            return "holds the password"
        if self.guard.acts(url) or url in self.marked:
            return self.report_action(url)
        if self._login and url.partition("?")[0].rstrip("/") == self._login.url.rstrip("/") != origin_of(url):
            return "login page"
        if self._deny and matches_any(self._deny, url):
            return "denied"
        if self._allow and not matches_any(self._allow, url):
            return "not allowed"
        return "file type" if self._mime.is_unwanted_file(url) else None


class Focuser:
    """Focused crawling: how much a page is about the topic, and how much a link promises to be."""

    def __init__(self, keywords: Iterable[str]) -> None:
        wanted = {spelling for keyword in keywords for spelling in spellings(_fold(keyword).strip())}
        self._keywords = [re.compile(word_stem(spelling)) for spelling in sorted(wanted) if spelling]

    def relevance(self, page: ParsedPage) -> float:
        """From 0 to 1, by the keywords in the title and their density in the text."""
        text = _fold(page.text[:_LONGEST_FOCUS_TEXT])
        density = sum(len(keyword.findall(text)) for keyword in self._keywords) / max(
            len(text), _SHORTEST_FOCUS_TEXT
        )
        in_text = density / (density + _HALF_RELEVANT_DENSITY)
        return _TITLE_WEIGHT * self._match(page.title) + (1 - _TITLE_WEIGHT) * in_text

    def promise(self, url: str, anchor: str, parent_relevance: float) -> float:
        """From 0 to 1, by the link's words, its URL and the page that it is on."""
        path, query = path_and_query(url)
        in_url = self._match(unquote(f"{_PAGE_EXTENSION.sub('', path)} {query}"))
        inherited = parent_relevance if parent_relevance >= _PASSING_MENTION else 0.0
        return _ANCHOR_WEIGHT * self._match(anchor) + _URL_WEIGHT * in_url + _PARENT_WEIGHT * inherited

    def _match(self, text: str) -> float:
        """0 for no keyword, 0.8 for one, and nearer to 1 with each further one."""
        folded = _fold(text)
        return 1 - 0.2 ** sum(1 for keyword in self._keywords if keyword.search(folded))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
