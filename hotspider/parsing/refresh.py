"""Where a list's page sends its reader by a refresh, in place of giving the list."""

from contextlib import suppress

from w3lib.html import get_meta_refresh

from hotspider.config.lists import ListSource
from hotspider.content import Content
from hotspider.errors import SourceError
from hotspider.items import utc_now
from hotspider.parsing.rows import extract
from hotspider.parsing.text import decode
from hotspider.parsing.urls import resolve

_LARGEST_NOTICE = 20_000


def refresh_target(source: ListSource, reply: Content) -> str | None:
    """None if the page has rows of its own: many a list reloads itself by a refresh."""
    if reply.status != 200 or len(reply.body) > _LARGEST_NOTICE:
        return None
    if header := reply.headers.get("refresh"):
        markup = f'<meta http-equiv="refresh" content="{header}">'
    elif b"refresh" in reply.body.lower():
        markup = decode(reply, source.encoding)
    else:
        return None
    with suppress(ValueError):
        target = resolve(get_meta_refresh(markup, reply.url)[1] or "", reply.url)
        return target if target != reply.url and not _has_rows(source, reply, target) else None
    return None


def _has_rows(source: ListSource, reply: Content, target: str | None) -> bool:
    """Apart from the link that says "click here if nothing happens"."""
    try:
        return any(entry.url != target for entry in extract(source, reply, utc_now()).entries)
    except SourceError:
        return False
