"""Which URLs belong to a site."""

import logging
from urllib.parse import parse_qsl, unquote

from hotspider.config.sites import SiteSource
from hotspider.parsing.actions import ACTS, ADVICE, ActionGuard, without_nonces
from hotspider.parsing.urls import host_of, origin_of, path_and_query, resolve
from hotspider.scheduling.mime import MimePolicy

logger = logging.getLogger(__name__)

_MOST_NAMED = 100


class SiteBounds:
    def __init__(self, source: SiteSource) -> None:
        starts = filter(None, (resolve(url, url) for url in source.start_urls))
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
        if len(self._named) < _MOST_NAMED and (shown := without_nonces(url)) not in self._named:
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
        if self._allow or self._deny:
            # People write 新闻 in a pattern, where the URL has %E6%96%B0%E9%97%BB.
            spellings = {url, unquote(url)}
            if any(pattern.search(text) for pattern in self._deny for text in spellings):
                return "denied"
            if self._allow and not any(pattern.search(text) for pattern in self._allow for text in spellings):
                return "not allowed"
        return "file type" if self._mime.is_unwanted_file(url) else None
