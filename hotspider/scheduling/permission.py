"""What an origin's robots.txt lets us do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hotspider.config.source import Source
from hotspider.errors import Cause, SourceError
from hotspider.parsing.urls import host_of

MAX_CRAWL_DELAY = 600.0
ASK_AGAIN = 60.0
"""The seconds after which a robots.txt that could not be read is asked for again."""


@dataclass(frozen=True, kw_only=True)
class Permission:
    expires: float
    allows: Callable[[str], bool] = bool
    crawl_delay: float = 0.0
    sitemaps: Sequence[str] = ()
    error: SourceError | None = None
    """Why the file could not be read."""

    def refusal(self, url: str, source: Source | None) -> SourceError | None:
        excepted = bool(source and source.robots)
        if error := self.error:
            if excepted and error.cause is Cause.ROBOTS_UNAVAILABLE:
                return None
            return SourceError(error.cause, error.message, error.advice)
        if self.crawl_delay > MAX_CRAWL_DELAY:
            return SourceError(
                Cause.CRAWL_DELAY,
                f"The robots.txt of {host_of(url)} sets a Crawl-delay of {self.crawl_delay:g} s, "
                f"above the ceiling of {MAX_CRAWL_DELAY:g} s, so the host is skipped.",
            )
        if excepted or self.allows(url):
            return None
        return SourceError(
            Cause.ROBOTS,
            f"The site's robots.txt forbids {url}.",
            "Look for a feed or an API that the site does offer, or set `enabled: false`.",
        )
