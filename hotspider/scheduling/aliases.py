"""Remembers which URLs have redirected, and where, to notice circles."""

from cachetools import LRUCache

_MAX_REMEMBERED = 20_000
_MAX_CIRCLE = 20


class Aliases:
    """URLs are given by their ids."""

    def __init__(self) -> None:
        self._points_to = LRUCache[str, str](_MAX_REMEMBERED)
        self._retried = LRUCache[str, bool](_MAX_REMEMBERED)

    def add(self, alias: str, target: str) -> None:
        self._points_to[alias] = target

    def forget(self, page: str) -> None:
        self._points_to.pop(page, None)
        self._retried.pop(page, None)

    def leads(self, start: str, end: str) -> bool:
        for _ in range(_MAX_CIRCLE):
            start = self._points_to.get(start, "")
            if start in (end, ""):
                break
        return start == end

    def may_retry(self, alias: str) -> bool:
        """True once: a cookie may have been set on the way round."""
        is_first = alias not in self._retried
        self._retried[alias] = True
        return is_first
