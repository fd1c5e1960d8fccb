"""Apprise returns only true or false, and often a wrong one. This hears what the service told it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any

from requests import Response, Session

from hotspider.watches.carriers.verdicts import check


@dataclass
class Heard:
    response: Response | None = None
    """The last, since a plugin may first log in or look something up."""
    complaints: list[str] = field(default_factory=list)
    smtp_error: str = ""


_heard: ContextVar[Heard | None] = ContextVar("heard", default=None)


@contextmanager
def listening() -> Iterator[Heard]:
    """To what Apprise does in this thread."""
    _tap_requests()
    token = _heard.set(heard := Heard())
    try:
        yield heard
    finally:
        _heard.reset(token)


@cache
def keep_urls_out_of_logs() -> None:
    """Scrapy's log takes every library's records, and these libraries quote URLs with their tokens."""
    for name in ("urllib3", "requests_oauthlib", "oauthlib"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    logging.getLogger("apprise").setLevel(logging.DEBUG)  # where a mail server's reason is
    logging.getLogger("apprise").addFilter(_overhear)


def _overhear(record: logging.LogRecord) -> bool:
    """A filter that lets nothing through."""
    if heard := _heard.get():
        if record.levelno >= logging.WARNING:
            heard.complaints.append(record.getMessage())
        elif str(record.msg).startswith("Socket Exception: "):
            heard.smtp_error = record.getMessage().partition(": ")[2]
    return False


@cache
def _tap_requests() -> None:
    """Plugins call `requests.post` with no way to pass a hook. Outside `listening`, nothing changes."""
    send = Session.send

    @wraps(send)
    def tapped(*arguments: Any, **keywords: Any) -> Response:
        response = send(*arguments, **keywords)
        if heard := _heard.get():
            heard.response = response
            if response.status_code == 429:
                check(response)  # raising keeps a plugin from waiting and trying again on its own
        return response

    Session.send = tapped  # type: ignore[method-assign]
