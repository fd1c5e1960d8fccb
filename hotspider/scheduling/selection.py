"""Which URLs belong to a site."""

from urllib.parse import unquote

from hotspider.config.login import signs_out
from hotspider.config.sites import SiteSource
from hotspider.parsing.urls import host_of, origin_of, resolve
from hotspider.scheduling.mime import MimePolicy


class SiteBounds:
    def __init__(self, source: SiteSource) -> None:
        starts = filter(None, (resolve(url, url) for url in source.start_urls))
        bare = {host_of(url).removeprefix("www.") for url in starts}
        self.hosts = frozenset(bare | {f"www.{host}" for host in bare})
        self._allow, self._deny = source.allow, source.deny
        self._mime, self._login = MimePolicy(source), source.login

    def refusal(self, url: str) -> str | None:
        """Why a link is not followed, or None if it is."""
        if host_of(url) not in self.hosts:
            return "off-site"
        if self._login and signs_out(url):
            return "signs out"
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
