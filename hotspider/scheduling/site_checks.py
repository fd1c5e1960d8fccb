"""What a sample of a site's stored pages says of the site."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hotspider.config.sites import SiteSource
from hotspider.errors import Notice
from hotspider.parsing.page import WITHIN
from hotspider.scheduling.page_visits import FAILED, GONE, NOINDEX, NOT_CANONICAL, REDIRECT, TO_LOGIN
from hotspider.storage.frontier_records import Target

ENCODING = "(encoding)"
_FOUND, _ABSENT, _LOST = "found", "absent", "lost"
_NO_START = (FAILED, GONE, "not found")
_FEWEST_UNREAD = 5
_AWAY = (GONE, REDIRECT, NOINDEX, NOT_CANONICAL)


def findings(before: Mapping[str, str] | None, found: Mapping[str, bool]) -> dict[str, str]:
    """For each thing that the file looks for: whether the page has it, never had it, or has lost it."""
    had = {name for name, state in (before or {}).items() if state != _ABSENT}
    return {name: _FOUND if has else _LOST if name in had else _ABSENT for name, has in found.items()}


def losing_outcomes(source: SiteSource) -> list[str]:
    """Those that keep a page from us. A visitor who is not signed in must expect links to a login page."""
    is_member = source.login or {"cookie", "authorization"} & {name.lower() for name in source.headers}
    return [FAILED, *([f"{REDIRECT}: {TO_LOGIN}"] if is_member else [])]


@dataclass(frozen=True)
class Survey:
    source: SiteSource
    pages: list[Target]
    starts: list[Target]
    """With the sitemaps that the file names."""
    unread: list[Target]
    """The links that have never given a page, by `losing_outcomes`, in the same sample as `pages`."""

    @property
    def is_broken(self) -> bool:
        """Most of what worked no longer does, or nothing ever has."""
        good, bad = len(self._good), len(self._failing) + len(self._just_gone)
        return not good or bad > 2 * good

    def warnings(self) -> list[Notice]:
        return [*self._unread(), *self._unmatched()]

    @property
    def _good(self) -> list[Target]:
        return [page for page in self.pages if page.share and not page.failures]

    @property
    def _failing(self) -> list[Target]:
        return [page for page in self.pages if page.share and page.failures]

    @property
    def _just_gone(self) -> list[Target]:
        """A page that stays away has its interval doubled at each visit."""
        first = self.source.revisit.initial
        away = (page for page in self.pages if (page.outcome or "").startswith(_AWAY))
        return [page for page in away if (page.interval or 0) <= first]

    def _unread(self) -> Iterator[Notice]:
        good, failing, gone = self._good, self._failing, self._just_gone
        if len(failing) > len(good) / 20:
            share = len(failing) / (len(failing) + len(good))
            message = f"{share:.0%} of its stored pages could not be read again, such as {failing[0].url}."
            yield Notice(message, "They are kept, and tried again. The crawl's log has each cause.")
        if len(gone) > max(len(good), 2):
            yield Notice(f"Most of its pages have just gone, such as {gone[0].url}.", "Check the site.")
        if len(self.unread) >= max(_FEWEST_UNREAD, len(good) / 4):
            message = f"Many of its links have never been read, such as {self.unread[0].url}."
            yield Notice(message, "The crawl's log has each cause. If you do not want them, `deny` them.")
        for start in self.starts:
            if start.outcome in _NO_START and start.id not in {page.id for page in failing}:
                kind, key = ("sitemap", "sitemaps") if start.is_sitemap else ("start URL", "start_urls")
                yield Notice(f"The {kind} {start.url} cannot be read.", f"Check `{key}`.")

    def _unmatched(self) -> Iterator[Notice]:
        pages = [page.findings or {} for page in self._good]
        advice = f"The site may have changed: see `hotspider try {self.source.name}`."
        for name in (*self.source.fields, *([WITHIN] if self.source.changes.within else ())):
            states = Counter(page.get(name) for page in pages)
            if (states[_ABSENT] or states[_LOST]) and not states[_FOUND]:
                yield Notice(f"`{name}` gives nothing on any page.", advice)
            elif states[_LOST] >= max(3, states[_FOUND] / 10):
                yield Notice(f"`{name}` no longer matches on many pages that had it.", advice)
        if sum(ENCODING in page for page in pages) > len(pages) / 5:
            advice = "Set `encoding` to the one that the site uses, such as gbk, big5 or utf-8."
            yield Notice("Its pages are garbled, so the `encoding` is wrong.", advice)
