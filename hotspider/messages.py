"""A request and a response as plain data: what parsers take in any process, and a source's Python sees."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hotspider.errors import Notice

SCRIPT_WALLS = (403, 412)
"""Statuses of a page whose script may let a browser in."""


@dataclass(frozen=True, slots=True)
class Validators:
    """What makes the next request conditional."""

    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A request that a list is about to make. `python.request` takes one and returns the one to send."""

    url: str
    method: str = "GET"
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Sent to the URL's own host only: a redirect to another host drops them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """A response, decompressed, or a file saved from one."""

    url: str
    body: bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case. The values of a repeated header are joined by newlines."""
    rendered: bool = False
    """The browser made the body, so it is UTF-8 whatever the page or the config says."""
    navigations: tuple[str, ...] = ()
    """URLs that a rendered page's scripts went to, or tried to."""
    ajax: tuple["Reply", ...] = ()
    """The JSON responses that a rendered page's scripts fetched."""
    cut_short: Notice | None = None
    """Set if a limit stopped the browser while rows were still coming."""

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def validators(self) -> Validators:
        return Validators(self.headers.get("etag"), self.headers.get("last-modified"))
