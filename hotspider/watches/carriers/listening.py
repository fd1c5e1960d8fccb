"""Apprise returns only true or false, and often a wrong one. This hears what the service told it."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import requests
from requests import PreparedRequest, Response

from hotspider.config.proxies import proxy_for_library
from hotspider.watches.carriers.verdicts import check


@dataclass
class Heard:
    response: Response | None = None
    """The last, since a plugin may first log in or look something up."""
    complaints: list[str] = field(default_factory=list)


_heard: ContextVar[Heard | None] = ContextVar("heard", default=None)


class ChannelSession(requests.Session):
    """Chooses each hop's proxy as a crawl does, and keeps the answer for whoever is listening."""

    def send(self, request: PreparedRequest, **options: Any) -> Response:
        proxy = proxy_for_library(str(request.url))
        response = super().send(request, **{**options, "proxies": {"all": proxy} if proxy else {}})
        if heard := _heard.get():
            heard.response = response
            if response.status_code == 429:
                check(response)  # raising keeps a plugin from waiting and trying again on its own
        return response

    def rebuild_proxies(self, prepared_request: PreparedRequest, proxies: Any) -> dict[str, str]:
        """Its own choice could send a proxy's password with a request that goes direct."""
        return {}


class _RequestsForApprise:
    """What Apprise's modules get as `requests`, since a plugin cannot be given a session."""

    def __getattr__(self, name: str) -> Any:
        if _heard.get():
            if name == "Session":
                return ChannelSession
            if name in ("request", "get", "post", "put", "patch", "delete"):
                return partial(self._call, name)
        return getattr(requests, name)

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        with ChannelSession() as session:
            return getattr(session, name)(*arguments, **keywords)


@contextmanager
def listening() -> Iterator[Heard]:
    """To what Apprise does in this thread."""
    for name, module in sys.modules.copy().items():  # it loads a plugin when that is first used
        if name.startswith("apprise.plugins.") and vars(module).get("requests") is requests:
            vars(module)["requests"] = _RequestsForApprise()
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
    logging.getLogger("apprise").setLevel(logging.WARNING)
    logging.getLogger("apprise").addFilter(_overhear)


def _overhear(record: logging.LogRecord) -> bool:
    """A filter that lets nothing through."""
    if heard := _heard.get():
        heard.complaints.append(record.getMessage())
    return False
