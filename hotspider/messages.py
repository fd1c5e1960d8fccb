"""A request and a response as a source's own Python functions see them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hotspider.config.source import Render, Source
from hotspider.content import Content, Validators

Reply = Content


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A request that a list is about to make. `python.request` takes one and returns the one to send."""

    url: str
    method: str = "GET"
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Sent to the URL's own host only: a redirect to another host drops them."""
    source: Source | None = None
    secrets: tuple[str, ...] = ()
    """Values that logs, errors and `Reply.url` must not show, in each of their spellings."""
    validators: Validators | None = None
    render: Render | None = None
    follow_redirects: bool = True
    public_only: bool = False
    subresource: bool = False
    page_load: bool = False
    accepts: Callable[[str], bool] | None = None
    save_to: Path | None = None
    max_size: int | None = None
    timeout: float | None = None
