"""What is asked of a site and what it answers, free of Scrapy so that parsers need no crawler."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hotspider.config.source import Render, Source
from hotspider.content import Content, Validators

Reply = Content


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """One fetch. Redirects, retries, robots.txt and pacing all happen inside it."""

    url: str
    method: str = "GET"
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Sent to the URL's own host only: a redirect to another host drops them."""
    source: Source | None = None
    """Gives the delay, the concurrency, the robots.txt exception and the cookie jar."""
    secrets: tuple[str, ...] = ()
    """Values that logs, errors and `Reply.url` must not show, in each of their spellings."""
    validators: Validators | None = None
    render: Render | None = None
    follow_redirects: bool = True
    public_only: bool = False
    """Refuse to connect to a loopback, private or link-local address."""
    subresource: bool = False
    """Asked for by a page that is being rendered: it obeys robots.txt and back-off, but waits for no turn."""
    page_load: bool = False
    """With `subresource`: a further navigation, which waits out the host's delay."""
    accepts: Callable[[str], bool] | None = None
    """Given a 2xx reply's media type, says whether its body is worth downloading."""
    max_size: int | None = None
    timeout: float | None = None
    save_to: Path | None = None
    """Stream a 2xx body to this file, and leave `Reply.body` empty."""
