"""Reads one page or PDF on request, and stores nothing."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from http.client import responses
from typing import TYPE_CHECKING

from hotspider.config.source import Render
from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.query.secrets import secrets_in_url

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

_MAX_REFRESHES = 3
_READABLE = ("text/", "html", "xml", "json", "application/pdf")


@dataclass(frozen=True, kw_only=True)
class ReadPage:
    url: str
    title: str
    published: datetime | None
    author: str | None
    text: str
    markdown: str


async def read_page(
    fetcher: "Fetches", url: str, *, public_only: bool = False, render: bool = False
) -> ReadPage:
    """Raises SourceError."""
    from hotspider.fetching.requests import request_for

    url = url.strip() if "://" in url else f"https://{url.strip()}"
    for _ in range(_MAX_REFRESHES):
        request = request_for(
            url,
            secrets=secrets_in_url(url),
            render=Render() if render else None,
            public_only=public_only,
            accepts=lambda kind: not kind or any(part in kind for part in _READABLE),
        )
        reply = await fetcher.fetch(request)
        if not 200 <= reply.status < 300:
            status = f"{reply.status} {responses.get(reply.status, '')}".strip()
            raise SourceError(Cause.HTTP, f"{reply.url} answers HTTP {status}.")
        if isinstance(page := await asyncio.to_thread(_page_or_next_url, reply), ReadPage):
            return page
        url = page
    raise SourceError(Cause.REDIRECT, f"{reply.url} redirects too many times.")


def page_in(reply: Reply) -> ReadPage:
    """Raises SourceError."""
    if isinstance(page := _page_or_next_url(reply), ReadPage):
        return page
    raise SourceError(Cause.REDIRECT, f"{reply.url} only leads to {page}.")


def with_title(title: str, markdown: str) -> str:
    """A whole document, which opens with its title once."""
    from hotspider.reports.markdown import escaped

    return markdown if not title or markdown.startswith("# ") else f"# {escaped(title)}\n\n{markdown}"


def _page_or_next_url(reply: Reply) -> ReadPage | str:
    from hotspider.parsing.page import read_content

    page = read_content(reply)
    if page.refresh and len(page.text) < 500:
        return page.refresh
    if not page.text.strip():
        advice = "If scripts fill it in, try `hotspider read --render`. A scanned PDF has only pictures."
        raise SourceError(Cause.UNREADABLE, f"{reply.url} has no text.", advice)
    return ReadPage(
        url=reply.url,
        title=page.title,
        published=page.published,
        author=page.author,
        text=page.text,
        markdown=page.markdown or page.text,
    )
