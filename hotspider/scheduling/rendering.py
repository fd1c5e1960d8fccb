"""`render: auto` for a site: learns which of its sections need the browser."""

from cachetools import LRUCache

from hotspider.config.source import Render
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.urls import host_of, path_and_query
from hotspider.storage.frontier_records import Target

_CONVINCING = 2
_GIVE_UP = -3
_MAX_SECTIONS = 10_000


class RenderAdvisor:
    def __init__(self, render: Render | None) -> None:
        self._render = render
        self._helped = LRUCache[str, int](_MAX_SECTIONS)

    def needs_browser(self, target: Target) -> bool:
        if not self._render or target.is_sitemap:
            return False
        if not self._render.auto or target.rendered or "#" in target.url:  # only scripts see a hash route
            return True
        return self._score(target.url) >= _CONVINCING

    def should_try_browser(self, url: str, page: ParsedPage) -> bool:
        return bool(self._render) and page.looks_like_shell and self._score(url) > _GIVE_UP

    def learn(self, url: str, plain: ParsedPage, rendered: ParsedPage) -> bool:
        """Returns whether the browser showed more than plain HTTP had."""
        helped = rendered.text != plain.text or len(rendered.links) > len(plain.links)
        self._helped[_section(url)] = self._score(url) + (1 if helped else -1)
        return helped

    def _score(self, url: str) -> int:
        return self._helped.get(_section(url), 0)


def _section(url: str) -> str:
    """The host and the first folder."""
    folder, slash, _ = path_and_query(url)[0][1:].partition("/")
    return f"{host_of(url)}/{folder if slash else ''}"
