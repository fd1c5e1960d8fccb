"""One of a watch's `notify` URLs. The URL is a secret: only `Channel.id` is ever logged or stored."""

import asyncio
import re
import threading
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from hotspider.config.templates import MASK, TemplateContext
from hotspider.config.watches import Watch, channel_id
from hotspider.errors import SourceError
from hotspider.fetching.addresses import public_connections
from hotspider.watches.carriers.base import Carrier, ChannelError, Note

# These choose no host, so they need no address guard, which would refuse a proxy on this machine.
_PUBLIC_SERVICE = re.compile(
    r"(tgram|slack|discord|wecombot|feishu|lark|dingtalk|schan)://"
    r"|(https|ntfys|barks)://(qyapi\.weixin\.qq\.com|oapi\.dingtalk\.com|open\.feishu\.cn|open\.larksuite\.com"
    r"|hooks\.slack\.com|discord\.com|ntfy\.sh|api\.day\.app|sctapi\.ftqq\.com|\d+\.(push|max)\.ft07\.com"
    r"|api2\.pushdeer\.com|api\.telegram\.org)/[^@]*$"
)
_NO_SECRET = re.compile(
    r"/cgi-bin/webhook/send|/robot/send|/open-apis/bot/v2/hook|/message/push|\.send\b|(?<=[?&])\w+="
)


@dataclass(frozen=True, repr=False)
class Channel:
    template: str
    public_only: bool = False

    @cached_property
    def id(self) -> str:
        return channel_id(self.template)

    @cached_property
    def carriers(self) -> list[Carrier]:
        """One for each recipient. Raises ChannelError. Loading Apprise takes long enough to stall a crawl."""
        from hotspider.watches.carriers.choosing import carriers_for

        try:
            return carriers_for(self._url)
        except ValueError:  # its text may have the URL
            raise ChannelError("This URL cannot be read. Check its host and its port.") from None

    def fault(self) -> str | None:
        """What is wrong with the URL, as far as that shows without sending."""
        try:
            return None if self.carriers else "It has no recipient."
        except ChannelError as error:
            return str(error)

    async def send(self, title: str, text: str) -> None:
        """A short text, at once and to all its recipients. Alerts go through the outbox instead."""
        for carrier in await asyncio.to_thread(lambda: self.carriers):
            await self.carry(carrier, Note(title, text))

    async def carry(self, carrier: Carrier, note: Note) -> None:
        outcome = Future[ChannelError | None]()
        outcome.set_running_or_notify_cancel()
        # Not the loop's executor, whose threads would keep a stopped crawl alive while a channel hangs.
        threading.Thread(target=lambda: outcome.set_result(self._try(carrier, note)), daemon=True).start()
        try:
            error = await asyncio.wait_for(asyncio.wrap_future(outcome), carrier.deadline)
        except TimeoutError:
            error = ChannelError(f"No answer in {carrier.deadline} s.")
        if error:
            raise error from None

    def _try(self, carrier: Carrier, note: Note) -> ChannelError | None:
        is_guarded = self.public_only and not _PUBLIC_SERVICE.match(self.template)
        try:
            with public_connections() if is_guarded else nullcontext():
                carrier.send(note)
        except ChannelError as error:
            error.args = (self._without_secrets(str(error)),)
            return error
        except SourceError as error:
            return ChannelError(str(error))
        except Exception as error:  # called directly, a plugin may raise anything
            return ChannelError(f"It could not be sent ({type(error).__name__}).")
        return None

    @cached_property
    def _url(self) -> str:
        is_whole_url = self.template.startswith("{{")  # which must not be percent-encoded
        try:
            return TemplateContext().render(self.template, for_url=not is_whole_url)
        except SourceError as error:  # its message quotes the template
            unset = re.search(r"environment variable \w+ is not set", error.message)
            raise ChannelError(f"The {unset[0] if unset else 'template of its URL fails'}.") from None

    def _without_secrets(self, text: str) -> str:
        parts = re.findall(r"[^/:@?&=,#]{4,}", _NO_SECRET.sub("/", self._url.partition("://")[2]))
        for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
            text = text.replace(part, MASK)
        return text


def channels_of(watch: Watch) -> list[Channel]:
    return [Channel(template, watch.public_only) for template in dict.fromkeys(watch.notify)]
