"""One worker's crawl of one site: the policies that its config gives, what it learns, and its tally."""

import hashlib
from collections import Counter
from functools import cached_property

from cachetools import LRUCache

from hotspider.config.sites import SiteSource
from hotspider.config.source import Render
from hotspider.errors import Notice, SourceError
from hotspider.messages import Validators
from hotspider.parsing.actions import ACTS
from hotspider.parsing.content.frame import Frame
from hotspider.parsing.content.reading import READER_VERSION
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.urls import host_of, is_own_host, path_and_query, split_login, web_url
from hotspider.sites.barren import BarrenPatterns
from hotspider.sites.copies import Canonicals
from hotspider.sites.links import LinkFinder
from hotspider.sites.mime import MimePolicy
from hotspider.sites.timetable import CHANGED, NEW, NO_SITEMAP, OUTCOMES, UNCHANGED, Timetable
from hotspider.sites.traps import Traps
from hotspider.storage.frontier import Target

_CONTENT_KEYS = {"fields", "changes", "article", "scholarly", "encoding", "timezone", "render", "headers"}

_SCORE_TO_RENDER = 2
_SCORE_TO_GIVE_UP = -3
_MAX_SECTIONS = 10_000


class Tally:
    def __init__(self) -> None:
        self.visited: Counter[str] = Counter()
        """By outcome."""
        self.skipped: Counter[str] = Counter()
        """By reason."""
        self.error: SourceError | None = None
        """The latest that kept a page or a whole host from being read."""
        self.errors = 0
        self.failures_in_a_row = 0
        """Of pages that worked at their last visit."""
        self.dead_in_a_row = 0
        """New URLs that gave an error, since the last that gave a page."""
        self.outages: dict[str, SourceError] = {}
        """The hosts that are put off."""
        self.gave_up: Notice | None = None

    @property
    def pages_read(self) -> int:
        return self.visited[NEW] + self.visited[CHANGED] + self.visited[UNCHANGED]

    def note_error(self, error: SourceError, target: Target) -> None:
        self.error, self.errors = error, self.errors + 1
        self.failures_in_a_row += target.is_stored and target.failures == 1

    def note_outage(self, error: SourceError, host: str) -> None:
        self.error, self.errors, self.outages[host] = error, self.errors + 1, error

    def note_page(self, target: Target) -> None:
        self.failures_in_a_row = 0
        if target.outcome == NEW:
            self.dead_in_a_row = 0
        self.outages.pop(target.host, None)

    def count(self, outcome: str) -> None:
        (self.visited if outcome in OUTCOMES else self.skipped)[outcome] += 1


class SiteRun:
    """A new one replaces it when the config is edited."""

    def __init__(
        self, source: SiteSource, tally: Tally, timetable: Timetable, components_id: str | None = None
    ) -> None:
        self.source, self.tally, self.timetable = source, tally, timetable
        timetable.limits = source.revisit
        tally.outages, tally.gave_up, tally.dead_in_a_row = {}, None, 0
        # Links that were queued without the guard are judged by reading their pages again, which come first.
        self._guarded = "guarded" if source.has_credentials else ""
        self.extraction_id = source.extraction_id + READER_VERSION + (components_id or "") + self._guarded
        """Validators hold only under it: a page must be read again for the links that an edit now allows."""
        content = source.model_dump_json(include=_CONTENT_KEYS, exclude_defaults=True)
        self.content_id = _digest(READER_VERSION + content + _borrowed_zone(source))
        """Fingerprints can be compared only under it."""
        self.links = LinkFinder(source, tally.skipped)
        self.mime = MimePolicy(source)
        self.traps, self.barren = Traps(), BarrenPatterns()
        self.frame = Frame()
        self.canonicals = Canonicals()
        self.rendering = RenderAdvisor(source.render)
        context = source.template_context()
        self._headers, self.secrets = context.render_headers(source.headers), context.secrets
        typed = [*source.start_urls, *(source.sitemaps if isinstance(source.sitemaps, list) else ())]
        self._logins = dict(split_login(url) for one in typed if "@" in one and (url := web_url(one)))
        if source.warc:  # so that the archive holds the very bytes that were sent
            self._headers = {"Accept-Encoding": "identity", **self._headers}

    @cached_property
    def config_id(self) -> str:
        """Changes with any edit that can change which URLs are wanted, or when."""
        labels = {"title", "tags", "note", "enabled", "delay", "concurrency", "timeout"}
        labels |= {"proxy", "warc", "warc_max_size"}
        return _digest(self.source.model_dump_json(exclude=labels, exclude_defaults=True) + self._guarded)

    def refusal(self, target: Target) -> str | None:
        """Asked just before the fetch, because the config may have changed since the URL was queued."""
        bounds = self.links.bounds
        if target.is_guess and not self.links.may_guess(target.host):
            return NO_SITEMAP
        if target.is_sitemap:
            if bounds.guard.names_action(target.url):
                return bounds.report_action(target.url)
            return None if self.source.sitemaps else "sitemaps are off"
        if target.url in self.links.start_urls:
            return None
        if self.source.is_one_page:  # its `url` was edited
            return None if target.id in map(self.links.id_of, self.links.start_urls) else "another page"
        if (target.acts or target.outcome == ACTS) and bounds.guard.applies_to(target.url):
            return bounds.report_action(target.url)
        if self.source.max_depth is not None and target.depth > self.source.max_depth:
            return "beyond max_depth"
        if (reason := bounds.refusal(target.url)) or target.is_stored:
            return reason
        return self.traps.refusal(target.url) or self.barren.refusal(target)

    def validators(self, target: Target) -> Validators | None:
        if target.extraction_id == self.extraction_id and (target.etag or target.last_modified):
            return Validators(target.etag, target.last_modified)
        return None

    def headers_for(self, url: str) -> dict[str, str]:
        """The source's headers go to the hosts of its start URLs, with or without `www.`."""
        is_own = self._headers and any(
            is_own_host(url.replace("://www.", "://", 1), start.replace("://www.", "://", 1))
            for start in self.links.start_urls
        )
        login = next((one for own, one in self._logins.items() if one and is_own_host(url, own)), {})
        return login | self._headers if is_own else login


def _borrowed_zone(source: SiteSource) -> str:
    """The user's zone, where it decides a field's value: a change of zone is no change of the pages."""
    reads_times = "published" in source.fields or any(
        pick.type == "time" for picks in source.fields.values() for pick in picks
    )
    return str(source.zone) if reads_times and not source.timezone else ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class RenderAdvisor:
    """`render: auto` for a site: learns which of its sections need the browser."""

    def __init__(self, render: Render | None) -> None:
        self._render = render
        self._helped = LRUCache[str, int](_MAX_SECTIONS)

    def needs_browser(self, target: Target) -> bool:
        if not self._render or target.is_sitemap:
            return False
        if not self._render.auto or target.rendered or "#" in target.url:  # only scripts see a hash route
            return True
        return self._score(target.url) >= _SCORE_TO_RENDER

    def should_try_browser(self, url: str, page: ParsedPage) -> bool:
        return bool(self._render) and page.looks_like_shell and self._score(url) > _SCORE_TO_GIVE_UP

    def learn(self, url: str, plain: ParsedPage, rendered: ParsedPage) -> bool:
        """Returns whether the browser showed more than plain HTTP had."""
        helped = rendered.whole_text != plain.whole_text or len(rendered.links) > len(plain.links)
        self._helped[_section(url)] = self._score(url) + (1 if helped else -1)
        return helped

    def _score(self, url: str) -> int:
        return self._helped.get(_section(url), 0)


def _section(url: str) -> str:
    """The host and the first folder."""
    folder, slash, _ = path_and_query(url)[0][1:].partition("/")
    return f"{host_of(url)}/{folder if slash else ''}"
