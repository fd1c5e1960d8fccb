"""`render: auto` for a site: learns which of its sections need the browser."""

from collections import Counter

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
        self._helped: Counter[str] = Counter()

    def needs_browser(self, target: Target) -> bool:
        if not self._render or target.is_sitemap:
            return False
        if not self._render.auto or target.rendered or "#" in target.url:  # only scripts see a hash route
            return True
        return self._helped[_section(target.url)] >= _CONVINCING

    def should_try_browser(self, url: str, page: ParsedPage) -> bool:
        return bool(self._render) and page.looks_like_shell and self._helped[_section(url)] > _GIVE_UP

    def learn(self, url: str, plain: ParsedPage, rendered: ParsedPage) -> bool:
        """Returns whether the browser showed more than plain HTTP had."""
        helped = rendered.text != plain.text or len(rendered.links) > len(plain.links)
        if len(self._helped) >= _MAX_SECTIONS:
            self._helped.clear()
        self._helped[_section(url)] += 1 if helped else -1
        return helped


def _section(url: str) -> str:
    """The host and the first folder."""
    folder, slash, _ = path_and_query(url)[0][1:].partition("/")
    return f"{host_of(url)}/{folder if slash else ''}"
