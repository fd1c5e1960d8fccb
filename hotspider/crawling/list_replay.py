"""Reads a list's archived visits with today's config. It makes no request."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from cachetools import LRUCache

from hotspider.config.lists import Follow, ListSource
from hotspider.config.templates import TemplateContext
from hotspider.content import Content
from hotspider.crawling.list_archive import ArchivedVisit
from hotspider.crawling.list_reader import check_row_count, check_status
from hotspider.crawling.list_requests import Step, details_url
from hotspider.errors import Cause, SourceError
from hotspider.items import Entry, utc_now
from hotspider.parsing.rows import Extractor, Row

_REMEMBERED_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Replayed:
    entries: list[Entry]
    filtered: int
    """How many rows `keep` and `drop` left out."""
    lacks_pages: bool
    """The visit stopped before the pages that today's config would have gone on to."""
    lacks_details: int
    """The rows whose follow-up is not in the archive."""


class Replay:
    """A visit may rest on earlier ones, for a 304 or for details, so `note` must be given each in order."""

    def __init__(self, source: ListSource) -> None:
        self._source = source
        self._attempts: list[list[Content]] = []
        self._read_at = utc_now()
        self._details: LRUCache[str, tuple[datetime, Content]]
        self._details = LRUCache(
            _REMEMBERED_BYTES, lambda one: min(len(one[1].body) + 1000, _REMEMBERED_BYTES)
        )

    def note(self, visit: ArchivedVisit) -> None:
        attempts: list[list[Content]] = []  # `render: auto` may have tried twice
        for step, url, reply in visit.replies:
            if step is Step.FIRST_PAGE:
                attempts.insert(0, [reply])
            elif step is Step.NEXT_PAGE:
                attempts[0].append(reply)
            elif 200 <= reply.status < 300:
                self._details[url] = (visit.taken_at, reply)
        if attempts[0][0].status != 304:
            self._attempts, self._read_at = attempts, visit.read_at

    def read(self, visit: ArchivedVisit, stored: list[Entry]) -> Replayed:
        """The visit that was noted last. Raises SourceError."""
        errors = []
        for pages in self._attempts:
            try:
                return self._read(visit, pages, stored)
            except SourceError as error:
                errors.append(error)
        raise (
            errors[0]
            if errors
            else SourceError(Cause.HTTP, "It is a 304, for a page older than the archive.")
        )

    def _read(self, visit: ArchivedVisit, pages: list[Content], stored: list[Entry]) -> Replayed:
        source, context = self._source, self._source.template_context(self._read_at)
        extractor, lacks_details = Extractor(source, self._read_at, context), 0
        lacks_pages = self._read_pages(extractor, pages)
        for row in extractor.rows:
            if source.follow and not self._add_details(extractor, source.follow, row, context, visit):
                extractor.add_known_details(row, stored)
                lacks_details += row.values.keys().isdisjoint(source.follow.fields)
        extraction = extractor.finish()
        check_row_count(source, extraction)
        return Replayed(extraction.entries, extraction.filtered, lacks_pages, lacks_details)

    def _read_pages(self, extractor: Extractor, pages: list[Content]) -> bool:
        """Whether more were wanted than there are."""
        paging = self._source.paging
        for number, page in enumerate(pages, 1):
            if number > 1 and not 200 <= page.status < 300:
                return page.status not in (404, 410)
            check_status(page)
            if not (extractor.add_page(page) and paging) or extractor.is_full or number == paging.max_pages:
                return False
            if paging.next and not extractor.next_page:
                return False
        return True

    def _add_details(
        self, extractor: Extractor, follow: Follow, row: Row, context: TemplateContext, visit: ArchivedVisit
    ) -> bool:
        with suppress(SourceError, KeyError):
            fetched_at, reply = self._details[context.mask(details_url(follow, row, context))]
            heat = row.values.get("heat")
            extractor.add_details(row, reply)
            # An earlier visit's heat would pass for a measurement, where the file has not asked for that.
            if fetched_at != visit.taken_at and not follow.refresh and heat is None:
                row.values.pop("heat", None)
            return True
        return False
