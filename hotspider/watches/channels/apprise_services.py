"""Any service that Apprise knows."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import requests
from apprise import NotifyFormat
from apprise.conversion import convert_between
from requests import PreparedRequest, Response

from hotspider.config.proxies import proxy_for_library
from hotspider.watches.channels.base import READ_SECONDS, ChannelError, Note, Recipient
from hotspider.watches.channels.responses import Codes, check


@dataclass
class Heard:
    """What the service told Apprise, which itself returns only true or false, and often a wrong one."""

    response: Response | None = None
    """The last, since a plugin may first log in or look something up."""
    complaints: list[str] = field(default_factory=list)


_RECIPIENT_LISTS = (
    *("targets", "target_contacts", "target_groups", "target_phones", "channels", "channel_ids", "devices"),
    *("dm_users", "events", "groups", "members", "phone", "rooms", "subreddits", "topics", "users"),
)
_ONE_MESSAGE_FOR_ALL = {"DingTalk", "Gorush", "Jira", "Mastodon", "MSG91", "Opsgenie", "SMSC", "Twitter"}
"""Their targets are named in one request, or may be those whom one post mentions."""
_CHANNELS_ARE_MEDIA = {"CM", "Pingram", "WPush"}


def for_each_recipient(plugin: Any) -> list[Any]:
    """A copy of the plugin for each, so that none gets repeats because another fails."""
    names = _recipient_lists(plugin)
    recipients = [(name, one) for name in names for one in getattr(plugin, name)]
    if len(recipients) < 2 or len(plugin) < 2:  # Apprise's count of requests, which is 1 for a batch
        return [plugin]
    copies = [copy(plugin) for _ in recipients]
    for own, (its_list, recipient) in zip(copies, recipients, strict=True):
        for name in names:
            setattr(own, name, type(getattr(plugin, name))([recipient] if name == its_list else []))
    return copies


def _recipient_lists(plugin: Any) -> list[str]:
    """The attributes in which a plugin keeps those to whom it sends one by one."""
    service = type(plugin).__name__.removeprefix("Notify")
    return [
        name
        for name in _RECIPIENT_LISTS
        if service not in _ONE_MESSAGE_FOR_ALL and isinstance(vars(plugin).get(name), list | set)
        if name != "channels" or service not in _CHANNELS_ARE_MEDIA
    ]


class Apprised(Recipient):
    codes: Codes | None = None

    def __init__(self, plugin: Any) -> None:
        recipients = [one for name in _recipient_lists(plugin) for one in getattr(plugin, name)]
        super().__init__(repr((plugin.url_identifier or plugin.url(), recipients or None)))
        self.plugin = plugin
        if "limit" not in vars(type(self)):
            self.limit = plugin.body_maxlen
        if self.rates:
            plugin.throttle = lambda **_: None  # its own pace holds for one watch in one process
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, READ_SECONDS)

    def size(self, text: str) -> int:
        """In bytes. Apprise counts characters, but many services count bytes, three a hanzi."""
        target = self.plugin.resolve_format(NotifyFormat.TEXT)
        return len(convert_between(NotifyFormat.TEXT, target, text).encode())  # type: ignore[no-untyped-call]

    def send(self, note: Note) -> None:
        with listening() as heard:
            is_accepted = self.notify(note)
        if not is_accepted or (heard.response is not None and heard.response.ok):
            self.check(heard)
        if not is_accepted:
            raise ChannelError(" ".join(heard.complaints) or "It did not accept the message.")

    def notify(self, note: Note) -> Any:
        # Apprise would drop the lines past its count.
        text = note.text.replace("\n", " ") if self.plugin.body_max_line_count else note.text
        # Declaring text makes Apprise escape it for the channels that take HTML or Markdown.
        return self.plugin.notify(body=text, title=note.title, body_format="text", overflow="split")

    def check(self, heard: Heard) -> None:
        if heard.response is not None:
            check(heard.response, self.codes)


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
