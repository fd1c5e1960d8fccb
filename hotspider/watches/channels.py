"""One of a watch's `notify` URLs. The URL is a secret: only `Channel.id` is ever logged or stored."""

import asyncio
import logging
import re
import threading
from concurrent.futures import Future
from contextlib import nullcontext
from contextvars import ContextVar
from functools import cache, cached_property
from hashlib import blake2b
from typing import Any
from urllib.parse import unquote

from hotspider.config.templates import MASK, TemplateContext
from hotspider.config.watches import Watch
from hotspider.errors import HotspiderError, SourceError
from hotspider.fetching.addresses import public_connections

DEADLINE = 120
_READ_SECONDS = 20  # Apprise waits 4 s, after which a slow channel would get the same message again
_TITLE_MARKUP = 16  # what Apprise puts around a title that it joins to the body
_LEAST_ROOM = 40
# Apprise allows more than these take: Apple's pushes and ntfy's messages end at 4,096 bytes.
_MAX_BYTES = {"Bark": 3000, "ntfy": 4000}
# These choose no host, so they need no address guard, which would refuse a proxy on this machine.
_PUBLIC_SERVICE = re.compile(
    r"(tgram|slack|discord|wecombot|feishu|lark|dingtalk)://"
    r"|(https|ntfys|barks)://(qyapi\.weixin\.qq\.com|oapi\.dingtalk\.com|open\.feishu\.cn|open\.larksuite\.com"
    r"|hooks\.slack\.com|discord\.com|ntfy\.sh|api\.day\.app)/[^@]*$"
)

_complaints: ContextVar[list[str]] = ContextVar("complaints")


class ChannelError(HotspiderError):
    """A message was not delivered."""


class Channel:
    def __init__(self, template: str, *, public_only: bool = False) -> None:
        self._template = template
        self._guard = (
            public_connections if public_only and not _PUBLIC_SERVICE.match(template) else nullcontext
        )
        scheme = re.match(r"[a-z0-9]+(?=://)", template)
        # Too short a hash to confirm a guess at the password.
        self.id = f"{scheme[0] if scheme else 'url'}-{blake2b(template.encode(), digest_size=3).hexdigest()}"

    async def prepare(self) -> None:
        """Load Apprise, which takes long enough to stall a crawl."""
        await asyncio.to_thread(lambda: self._service)

    def size(self, text: str) -> int:
        """In bytes as sent. Apprise counts characters, but WeCom and others count bytes, three a hanzi."""
        from apprise import NotifyFormat
        from apprise.conversion import convert_between

        target = self._service.resolve_format(NotifyFormat.TEXT)
        return len(convert_between(NotifyFormat.TEXT, target, text).encode())  # type: ignore[no-untyped-call]

    def room(self, title: str) -> int:
        """The `size` of the longest body that goes in one message with this title."""
        limit: int = _MAX_BYTES.get(str(self._service.service_name), self._service.body_maxlen)
        return max(_LEAST_ROOM, limit - self.size(title) - _TITLE_MARKUP)

    async def send(self, title: str, text: str) -> None:
        outcome = Future[str | None]()
        outcome.set_running_or_notify_cancel()
        # Not the loop's executor, whose threads would keep a stopped crawl alive while a channel hangs.
        threading.Thread(target=lambda: outcome.set_result(self._notify(title, text)), daemon=True).start()
        try:
            complaint = await asyncio.wait_for(asyncio.wrap_future(outcome), DEADLINE)
        except TimeoutError:
            complaint = f"No answer in {DEADLINE} s."
        if complaint:
            raise ChannelError(complaint)

    def _notify(self, title: str, text: str) -> str | None:
        _complaints.set(complaints := list[str]())
        try:
            if self._service.body_max_line_count:  # Apprise would drop the lines past it
                text = text.replace("\n", " ")
            # Declaring text makes Apprise escape it for the channels that take HTML or Markdown.
            with self._guard():
                if self._service.notify(body=text, title=title, body_format="text", overflow="split"):
                    return None
        except (ChannelError, SourceError) as error:
            return str(error)
        except Exception as error:  # called directly, a plugin may raise anything
            complaints.append(f"{type(error).__name__}.")
        return self._without_secrets(" ".join(complaints)) or "It did not accept the message."

    @cached_property
    def _url(self) -> str:
        is_whole_url = self._template.startswith("{{")  # which must not be percent-encoded
        try:
            return TemplateContext().render(self._template, for_url=not is_whole_url)
        except SourceError as error:  # its message quotes the template
            unset = re.search(r"environment variable \w+ is not set", error.message)
            raise ChannelError(f"The {unset[0] if unset else 'template of its URL fails'}.") from None

    @cached_property
    def _service(self) -> Any:
        from apprise import Apprise

        _keep_urls_out_of_logs()
        service = Apprise.instantiate(self._url)
        if service is None:
            raise ChannelError("Apprise does not accept this URL. Check its scheme and its parts.")
        if "rto=" not in self._url:
            service.socket_read_timeout = _READ_SECONDS
        return service

    def _without_secrets(self, text: str) -> str:
        parts = re.findall(r"[^/:@?&=,#]{4,}", self._url.partition("://")[2])
        for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
            text = text.replace(part, MASK)
        return text


def channels_of(watch: Watch) -> list[Channel]:
    return [Channel(template, public_only=watch.public_only) for template in watch.notify]


class _Complaints(logging.Handler):
    """Apprise says why a message failed only in its log."""

    def emit(self, record: logging.LogRecord) -> None:
        _complaints.get([]).append(record.getMessage())


@cache
def _keep_urls_out_of_logs() -> None:
    """Scrapy's log takes every library's records, and these libraries quote URLs with their tokens."""
    for name in ("apprise", "urllib3", "requests_oauthlib", "oauthlib"):
        logging.getLogger(name).propagate = False
        logging.getLogger(name).addHandler(
            _Complaints(logging.WARNING) if name == "apprise" else logging.NullHandler()
        )
