"""What the frontier holds about one URL."""

import hashlib
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cache
from typing import Self

from hotspider.storage.store import Document

QUEUED = datetime(1970, 1, 1, tzinfo=UTC)
"""As a `due` time: waiting to be fetched. One index then orders both the queue and the revisits."""
NEVER = datetime(9000, 1, 1, tzinfo=UTC)
"""As a `due` time: left alone until the source's config is edited."""


@cache
def id_prefix(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:8]


def url_id(source: str, key: str) -> str:
    """The `_id` in `frontier` and `pages`. A source's ids lie together, in random order."""
    return id_prefix(source) + hashlib.sha256(f"{source} {key}".encode()).hexdigest()[:20]


@dataclass(slots=True, kw_only=True)
class Link:
    """A URL as it was found."""

    id: str
    host: str
    url: str
    depth: int
    order: float
    """Lowest first."""
    is_sitemap: bool = False
    hops: int = 0
    """The redirects, or the sitemap indexes, that led to it."""
    priority: float | None = None
    changefreq: str | None = None
    lastmod: datetime | None = None
    acts: bool | None = None
    """A page's markup has shown that it acts, which its address does not."""

    def hints(self) -> Document:
        """What a sitemap or a page said of it."""
        hints = {"priority": self.priority, "changefreq": self.changefreq, "lastmod": self.lastmod}
        hints["acts"] = self.acts
        return {name: value for name, value in hints.items() if value is not None}


@dataclass(slots=True, kw_only=True)
class Target(Link):
    """A URL in the frontier, with what its visits have shown."""

    due: datetime = QUEUED
    outcome: str | None = None
    visited_at: datetime | None = None
    """Of the last good visit."""
    interval: float | None = None
    failures: int = 0
    is_stored: bool = False
    fingerprint: str | None = None
    extraction_id: str | None = None
    content_id: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    rendered: bool = False
    claimed: bool = False
    """A sitemap has said that it changed."""
    early: bool = False
    """It was queued before its time, because other pages have changed."""
    findings: dict[str, str] | None = None
    """How the selectors of the site's file fared on it."""
    history: list[float] | None = None
    share: list[float] | None = None
    """Its part of the site's totals."""

    @classmethod
    def from_document(cls, document: Document) -> Self:
        return cls(id=document["_id"], **{name: value for name, value in document.items() if name in _FIELDS})

    def visit_update(self) -> Document:
        """Empty values are left out of the document, since there may be a hundred million of them."""
        values = {name: getattr(self, name) for name in _VISIT_FIELDS}
        return {
            "$set": {name: value for name, value in values.items() if value},
            "$unset": {"admitted": "", **{name: "" for name, value in values.items() if not value}},
        }


_FIELDS = frozenset(one.name for one in fields(Target))
_VISIT_FIELDS = sorted(_FIELDS - {one.name for one in fields(Link)})
