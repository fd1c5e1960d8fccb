"""A page gives way to its `rel=canonical` URL only if that URL is a page itself."""

from cachetools import LRUCache

from hotspider.scheduling.page_visits import CHANGED, FAILED, NEW, UNCHANGED
from hotspider.storage.frontier_records import Target

_MAX_REMEMBERED = 20_000


class Canonicals:
    """Knows this worker's visits before they are stored. What it forgets, a copy's next visit puts right."""

    def __init__(self) -> None:
        self._copies = LRUCache[str, list[str]](_MAX_REMEMBERED)
        self._not_pages = LRUCache[str, bool](_MAX_REMEMBERED)

    def give_way(self, copy: str, canonical: str, record: Target | None) -> bool:
        """Whether the copy is to be left out. Both are ids, and `record` is the canonical URL's, if any."""
        if canonical in self._not_pages or (record and record.outcome and not _is_page(record)):
            return False
        if not (record and record.outcome):
            self._copies.setdefault(canonical, []).append(copy)
        return True

    def visited(self, target: Target) -> list[str]:
        """The ids of the copies that gave way to `target` in vain, and must be fetched again."""
        copies = self._copies.pop(target.id, [])
        if _is_page(target):
            self._not_pages.pop(target.id, None)
            return []
        self._not_pages[target.id] = True
        return copies


def _is_page(target: Target) -> bool:
    return target.is_stored and target.outcome in (NEW, CHANGED, UNCHANGED, FAILED)
