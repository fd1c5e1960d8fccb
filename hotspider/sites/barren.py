"""Learns which patterns of URLs give nothing to store and lead nowhere, such as a wiki's edit forms.

A pattern is a URL with one of its parts left open. One page that is worth having keeps all its patterns open.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from cachetools import LRUCache

from hotspider.parsing.urls import host_of, path_and_query
from hotspider.sites.timetable import BARREN, NOINDEX, NOT_CANONICAL
from hotspider.storage.frontier import Target

VIEW_PATIENCE, FOLDER_PATIENCE = 4, 25
"""How many dead ends close a pattern such as `?title=*&action=edit`, and one such as `/users/*`."""
COPY_WEIGHT = 0.25
"""A copy counts for less than a dead end, since the next one may be the only way to its original."""

_FIRST_PROBE = 32
_MAX_PATTERNS = 50_000
_MAX_PARTS = 12
_DIGITS = re.compile(r"\d+")
_NAMESPACE = re.compile(r"[^\W\d]+:(?!//)")

_Pattern = tuple[str, ...]


@dataclass(slots=True)
class _Yield:
    is_fruitful: bool = False
    barren: dict[str, float] = field(default_factory=dict)
    """The weight of the evidence, by what stood in the open part."""
    is_closed: bool = False
    refused: dict[str, None] = field(default_factory=dict)
    next_probe: int = _FIRST_PROBE


class BarrenPatterns:
    def __init__(self) -> None:
        self._yields = LRUCache[_Pattern, _Yield](_MAX_PATTERNS)
        # Most sites have no dead end, so their pages' patterns are never worked out.
        self._fruitful_urls = deque[str](maxlen=_MAX_PATTERNS // 4)

    def refusal(self, target: Target) -> str | None:
        """What a sitemap lists is always fetched."""
        if not (self._yields and target.depth):
            return None
        for pattern, _, _ in _patterns(target.url):
            if (found := self._yields.get(pattern)) and found.is_closed:
                # Ever fewer are let through, in case only the first were barren. Each run tries others.
                if len(found.refused) >= found.next_probe and target.outcome not in (NOINDEX, NOT_CANONICAL):
                    found.next_probe *= 2
                    return None
                found.refused[target.id] = None
                return BARREN
        return None

    def gave_nothing(self, url: str, weight: float = 1) -> None:
        while self._fruitful_urls:
            self._open(self._fruitful_urls.popleft())
        for pattern, value, patience in _patterns(url):
            if not (found := self._yields.setdefault(pattern, _Yield())).is_fruitful:
                found.barren[value] = weight
                found.is_closed = found.is_closed or sum(found.barren.values()) >= patience

    def gave_something(self, url: str) -> list[str]:
        """The ids of the URLs that were refused for being like this one, and must be fetched after all."""
        if self._yields:
            return self._open(url)
        self._fruitful_urls.append(url)
        return []

    def _open(self, url: str) -> list[str]:
        refused: list[str] = []
        for pattern, _, _ in _patterns(url):
            if not (found := self._yields.get(pattern, _Yield())).is_fruitful:
                refused += found.refused
                self._yields[pattern] = _Yield(is_fruitful=True)
        return refused


def _patterns(url: str) -> Iterator[tuple[_Pattern, str, int]]:
    """Each with what the URL has in the open part, and its patience. Numbers elsewhere do not count."""
    path, query = path_and_query(url)
    segments = [("/", unquote(one)) for one in path.split("/") if one]
    pairs = sorted(
        (name, unquote(value)) for name, _, value in (one.partition("=") for one in query.split("&"))
    )
    parts = segments + pairs if query else segments
    if len(parts) > _MAX_PARTS:
        return
    host, shape = host_of(url), [_DIGITS.sub("0", f"{name}={value}") for name, value in parts]
    for at, (name, value) in enumerate(parts):
        namespace = found[0] if (found := _NAMESPACE.match(value)) else ""  # as in Special:Log
        is_last_name = at == len(parts) - 1 <= len(segments)
        is_folder = is_last_name and not any(_NAMESPACE.match(segment) for _, segment in parts[:at])
        pattern = (host, *shape[:at], f"{name} {namespace}*", *shape[at + 1 :])
        yield pattern, value, FOLDER_PATIENCE if is_folder else VIEW_PATIENCE
