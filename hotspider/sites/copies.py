"""Whether a page that names another as `rel=canonical` is a copy of it. Many sites name their home page."""

from datetime import timedelta
from enum import Enum, auto
from weakref import WeakValueDictionary

from cachetools import LRUCache

from hotspider.items import Page, utc_now
from hotspider.sites.timetable import CHANGED, FAILED, NEW, UNCHANGED, PageVisit
from hotspider.storage.frontier import Frontier, Target
from hotspider.storage.pages import Pages
from hotspider.storage.store import Store

MAX_OWN_SHARE = 0.1
"""How much of its text a copy with the same title may have to itself."""

_MAX_CANONICALS = 20_000
_STALE = timedelta(minutes=10)

_Lines = dict[int, int]
"""The length of each line, by its hash."""


class Sameness(Enum):
    OWN_PAGE = auto()
    COPY = auto()
    UNREAD = auto()
    """The canonical page has yet to be read. This one is fetched again if it proves to differ."""
    OUTDATED = auto()
    """Likewise, but the canonical page must be queued for that."""


class Canonicals:
    """Knows this worker's visits before they are stored. What it forgets, a copy's next visit puts right."""

    def __init__(self) -> None:
        self._waiting = LRUCache[str, dict[str, tuple[str, _Lines]]](_MAX_CANONICALS)
        self._has_waited = LRUCache[str, bool](_MAX_CANONICALS)
        self._not_pages = LRUCache[str, bool](_MAX_CANONICALS)
        self._unsaved = WeakValueDictionary[str, Page]()
        self._began = utc_now()

    async def compare(self, store: Store, target: Target, title: str, text: str, canonical: str) -> Sameness:
        """`canonical` is the id of the URL that the page names."""
        unsaved = self._unsaved.get(canonical)  # held, in case it is stored between the two looks
        record, stored = await Frontier(store).get(canonical), await Pages(store).current_page(canonical)
        other = self._unsaved.get(canonical) or unsaved
        if canonical in self._not_pages or (not other and record and record.outcome and not _is_page(record)):
            return Sameness.OWN_PAGE
        own = title, _lines(text)
        if other := other or stored:
            if _is_copy(*own, other):
                return Sameness.COPY
            is_recent = other.fetched_at >= max(self._began, utc_now() - _STALE)
            if is_recent or target.is_stored or self._has_waited.pop(target.id, False):
                return Sameness.OWN_PAGE
        elif record and record.outcome:
            return Sameness.OWN_PAGE
        self._waiting.setdefault(canonical, {})[target.id] = own
        self._has_waited[target.id] = True
        return Sameness.OUTDATED if other else Sameness.UNREAD

    def visited(self, visit: PageVisit) -> list[str]:
        """The ids of the pages that gave way to this one in vain, and must be fetched again."""
        target, page = visit.target, visit.page
        if page:
            self._unsaved[target.id] = page
        if _is_page(target):
            self._not_pages.pop(target.id, None)
        else:
            self._not_pages[target.id] = True
        waiting = self._waiting.pop(target.id, {})
        return [name for name, own in waiting.items() if not (page and _is_copy(*own, page))]


def _is_copy(title: str, lines: _Lines, other: Page) -> bool:
    shared = _lines(other.text)
    own = sum(length for line, length in lines.items() if line not in shared)
    if title == other.title:
        return own <= MAX_OWN_SHARE * sum(lines.values())
    return bool(lines) and lines == shared


def _lines(text: str) -> _Lines:
    return {hash(line): len(line) for line in text.splitlines()}


def _is_page(target: Target) -> bool:
    return target.is_stored and target.outcome in (NEW, CHANGED, UNCHANGED, FAILED)
