"""One worker's crawl of one site: the policies that its config gives, and the tally of what happened."""

import hashlib
from collections import Counter
from functools import cached_property

from hotspider.config.sites import SiteSource
from hotspider.content import Validators
from hotspider.errors import SourceError
from hotspider.messages import Call
from hotspider.parsing.sitemaps import MAX_SITEMAP_SIZE
from hotspider.parsing.urls import host_of
from hotspider.scheduling.canonicals import Canonicals
from hotspider.scheduling.links import LinkFinder
from hotspider.scheduling.mime import MimePolicy
from hotspider.scheduling.page_visits import CHANGED, NEW, OUTCOMES, UNCHANGED, Timetable
from hotspider.scheduling.rendering import RenderAdvisor
from hotspider.scheduling.traps import Traps
from hotspider.storage.frontier_records import Target

_CONTENT_KEYS = {"fields", "changes", "article", "scholarly", "encoding", "timezone", "render", "headers"}


class Tally:
    def __init__(self) -> None:
        self.visited: Counter[str] = Counter()
        """By outcome."""
        self.skipped: Counter[str] = Counter()
        """By reason."""
        self.error: SourceError | None = None
        """The latest that kept a page or a whole host from being read."""

    @property
    def pages_read(self) -> int:
        return self.visited[NEW] + self.visited[CHANGED] + self.visited[UNCHANGED]

    def count(self, outcome: str) -> None:
        (self.visited if outcome in OUTCOMES else self.skipped)[outcome] += 1


class SiteRun:
    """A new one replaces it when the config is edited."""

    def __init__(self, source: SiteSource, tally: Tally, timetable: Timetable) -> None:
        self.source, self.tally, self.timetable = source, tally, timetable
        timetable.limits = source.revisit
        self.extraction_id = source.extraction_id
        """Validators hold only under it: a page must be read again for the links that an edit now allows."""
        self.content_id = _digest(source.model_dump_json(include=_CONTENT_KEYS, exclude_defaults=True))
        """Fingerprints can be compared only under it."""
        self.links = LinkFinder(source, tally.skipped)
        self.mime = MimePolicy(source)
        self.traps = Traps()
        self.canonicals = Canonicals()
        self.rendering = RenderAdvisor(source.render)
        context = source.template_context()
        self._headers, self.secrets = context.render_headers(source.headers), context.secrets
        if source.warc:  # so that the archive holds the very bytes that were sent
            self._headers = {"Accept-Encoding": "identity", **self._headers}

    @cached_property
    def config_id(self) -> str:
        """Changes with any edit that can change which URLs are wanted, or when."""
        labels = {"title", "tags", "note", "enabled", "delay", "concurrency", "timeout", "warc"}
        return _digest(self.source.model_dump_json(exclude=labels, exclude_defaults=True))

    def refusal(self, target: Target) -> str | None:
        """Asked just before the fetch, because the config may have changed since the URL was queued."""
        if target.is_sitemap:
            return None if self.source.sitemaps else "sitemaps are off"
        if target.url in self.links.start_urls:
            return None
        if self.source.max_depth is not None and target.depth > self.source.max_depth:
            return "beyond max_depth"
        return self.links.bounds.refusal(target.url) or (
            None if target.is_stored else self.traps.refusal(target.url)
        )

    def validators(self, target: Target) -> Validators | None:
        if target.extraction_id == self.extraction_id and (target.etag or target.last_modified):
            return Validators(target.etag, target.last_modified)
        return None

    def call_for(self, target: Target, url: str, *, render: bool) -> Call:
        return Call(
            url=url,
            source=self.source,
            headers=self._headers if self._headers and self._may_have_headers(url) else {},
            secrets=self.secrets,
            validators=self.validators(target),
            render=self.source.render if render else None,
            follow_redirects=False,
            accepts=None if target.is_sitemap else self.mime.accepts,
            max_size=MAX_SITEMAP_SIZE if target.is_sitemap else None,
        )

    def _may_have_headers(self, url: str) -> bool:
        """On the site's own hosts, and in clear only where a start URL is."""
        host = host_of(url).removeprefix("www.")
        return any(
            host_of(start).removeprefix("www.") == host
            and (url.startswith("https:") or start.startswith("http:"))
            for start in self.links.start_urls
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
