"""One of a watch's `notify` URLs. The URL is a secret: only `Channel.id` is ever logged or stored."""

import asyncio
import re
import threading
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode, urlsplit

from apprise import Apprise

from hotspider.config.templates import MASK, TemplateContext
from hotspider.config.values import parse_origin
from hotspider.config.watches import Watch, channel_id
from hotspider.errors import SourceError
from hotspider.fetching.guard import public_connections
from hotspider.watches.channels.apprise_services import Apprised, for_each_recipient, keep_urls_out_of_logs
from hotspider.watches.channels.base import ChannelError, Note, Recipient
from hotspider.watches.channels.mail import Email
from hotspider.watches.channels.services import BY_PLUGIN, Feishu, ServerChan, Webhook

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

# A pasted address is known by its path, since companies run these services, or relays, on their own hosts.
PASTED = re.compile(
    r"(?P<wecom>/cgi-bin/webhook/send)/?$"
    r"|(?P<dingtalk>/robot/send)/?$"
    r"|(?P<feishu>/open-apis/bot/v2/hook)/(?=[\w-]+/?$)"
    r"|(?P<slack>/services)/(?=T[A-Z0-9]+/B[A-Z0-9]+/\w+/?$)"
    r"|(?P<discord>/api(?:/v\d+)?/webhooks)/(?=\d+/[\w-]+/?$)"
    r"|(?P<serverchan>(?:/send)?/(?:SCT|sctp|scx-)[\w-]+\.send)/?$"
    r"|(?P<pushdeer>/message/push)/?$"
    r"|(?P<telegram>/bot)(?=\d+:[\w-]+/sendMessage/?$)"
)
# The paths of Bark and ntfy are only a key or a topic, so the host's name has to tell.
_BARK_HOST = re.compile(r"api\.day\.app$|(.*[.-])?bark[.-].*\.")
_BARK_KEY = re.compile(r"/[A-Za-z0-9]{22}(/|$)")
_BARK_SAMPLE = re.compile(r"[^!-~]")  # the app's addresses end in words, such as 推送内容 or Body Text
_NTFY_HOST = re.compile(r"ntfy\.(?!sh$)")


@dataclass(frozen=True, repr=False)
class Channel:
    template: str
    public_only: bool = False

    @cached_property
    def id(self) -> str:
        return channel_id(self.template)

    @cached_property
    def recipients(self) -> list[Recipient]:
        """One for each recipient. Raises ChannelError. Loading Apprise takes long enough to stall a crawl."""

        try:
            return recipients_for(self._url)
        except ValueError:  # its text may have the URL
            raise ChannelError("This URL cannot be read. Check its host and its port.") from None

    def fault(self) -> str | None:
        """What is wrong with the URL, as far as that shows without sending."""
        try:
            return None if self.recipients else "It has no recipient."
        except ChannelError as error:
            return str(error)

    async def send(self, title: str, text: str) -> None:
        """A short text, at once and to all its recipients. Alerts go through the outbox instead."""
        for recipient in await asyncio.to_thread(lambda: self.recipients):
            await self.send_to(recipient, Note(title, text))

    async def send_to(self, recipient: Recipient, note: Note) -> None:
        outcome = Future[ChannelError | None]()
        outcome.set_running_or_notify_cancel()
        # Not the loop's executor, whose threads would keep a stopped crawl alive while a channel hangs.
        threading.Thread(target=lambda: outcome.set_result(self._try(recipient, note)), daemon=True).start()
        try:
            error = await asyncio.wait_for(asyncio.wrap_future(outcome), recipient.deadline)
        except TimeoutError:
            error = ChannelError(f"No answer in {recipient.deadline} s.")
        if error:
            raise error from None

    def _try(self, recipient: Recipient, note: Note) -> ChannelError | None:
        is_guarded = self.public_only and not _PUBLIC_SERVICE.match(self.template)
        try:
            with public_connections() if is_guarded else nullcontext():
                recipient.send(note)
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


def recipients_for(url: str) -> list[Recipient]:
    """One for each recipient. Raises ChannelError."""
    keep_urls_out_of_logs()
    if not parse_origin(url):
        return _through(_plugin(url))
    parts = urlsplit(url)
    if found := PASTED.match(parts.path):
        return _pasted(
            str(found.lastgroup), parts, parts.path[found.end() :].strip("/"), found[0].rstrip("/")
        )
    host, has_bark_key = parts.hostname or "", bool(_BARK_KEY.match(parts.path))
    if _BARK_HOST.match(host) or (has_bark_key and _BARK_SAMPLE.search(unquote(parts.path))):
        return _through(_pasted_bark(parts))
    if _NTFY_HOST.match(host):
        return _through(_plugin(_as_apprise("ntfy", parts, parts.path, f"mode=private&{parts.query}")))
    plugin = Apprise.instantiate(url)  # it knows the addresses of some more services, such as Teams
    return [Webhook(url, may_be_bark=has_bark_key)] if plugin is None else _through(plugin)


def _pasted(service: str, url: SplitResult, token: str, path: str) -> list[Recipient]:
    base, query = f"{url.scheme}://{url.netloc}{path}", dict(parse_qsl(url.query))
    if service == "feishu":
        return [Feishu(f"{base}/{token}", query.get("secret"))]
    if service == "serverchan":
        return [ServerChan(f"{base}?{url.query}")]
    if service == "pushdeer" and "pushkey" not in query:
        return [Webhook(url.geturl())]
    if service == "pushdeer":
        plugin = _plugin(_as_apprise("pushdeer", url, f"/{quote(query['pushkey'])}"))
    elif service == "telegram":
        if not (chat := query.get("chat_id")):
            raise ChannelError("A Telegram address needs its chat: add ?chat_id=…")
        topic = f":{query['message_thread_id']}" if "message_thread_id" in query else ""
        plugin = _plugin(f"tgram://{token.partition('/')[0]}/{quote(chat + topic)}")
        plugin.notify_url = base
    elif service == "wecom":
        plugin = _plugin(f"wecombot://{quote(query.get('key', ''))}")
        plugin.api_url = f"{base}?key={plugin.key}"
    elif service == "dingtalk":
        plugin = _plugin(f"dingtalk://{quote(query.get('access_token', ''))}?{url.query}")
        plugin.notify_url = base + "?access_token={token}"
    else:
        plugin = _plugin(f"{service}://{token}/?{url.query}".rstrip("/?"))
        plugin.webhook_url = plugin.notify_url = base
        if "thread_id" in query:
            plugin.thread_id = query["thread_id"]
    return _through(plugin)


def _pasted_bark(url: SplitResult) -> Any:
    """What follows the key in its path is a sample's text."""
    names = {"url": "click", "isArchive": "archive"}
    options = {names.get(name, name): value for name, value in parse_qsl(url.query)}
    key = options.pop("device_key", None) or url.path.strip("/").partition("/")[0]
    return _plugin(_as_apprise("bark", url, f"/{key}", urlencode(options, quote_via=quote)))


def _as_apprise(scheme: str, url: SplitResult, path: str, query: str = "") -> str:
    return f"{scheme}{'s' * (url.scheme == 'https')}://{url.netloc}{path}?{query}".rstrip("?&")


def _plugin(url: str) -> Any:
    if (plugin := Apprise.instantiate(url)) is None:
        raise ChannelError("Apprise does not accept this URL. Check its scheme and its parts.")
    return plugin


def _through(plugin: Any) -> list[Recipient]:
    name = type(plugin).__name__
    if name in ("NotifyFeishu", "NotifyLark"):
        url = plugin.webhook_url if name == "NotifyLark" else plugin.notify_url.format(token=plugin.token)
        return [Feishu(url.rstrip("/"), plugin.user)]
    if name == "NotifyServerChan":
        return [ServerChan(plugin._notify_url)]  # each edition of the service has a host of its own
    if name == "NotifyEmail":
        return Email.for_each_recipient(plugin)
    return list(map(BY_PLUGIN.get(name, Apprised), for_each_recipient(plugin)))
