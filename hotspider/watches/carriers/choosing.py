"""From a channel's URL to its carriers."""

import re
from copy import copy
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode, urlsplit

from apprise import Apprise

from hotspider.config.values import parse_origin
from hotspider.watches.carriers.apprised import Apprised
from hotspider.watches.carriers.base import Carrier, ChannelError
from hotspider.watches.carriers.known import BY_PLUGIN
from hotspider.watches.carriers.listening import keep_urls_out_of_logs
from hotspider.watches.carriers.mail import Email
from hotspider.watches.carriers.posted import Feishu, ServerChan, Webhook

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


def carriers_for(url: str) -> list[Carrier]:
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


def _pasted(service: str, url: SplitResult, token: str, path: str) -> list[Carrier]:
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


def _through(plugin: Any) -> list[Carrier]:
    name = type(plugin).__name__
    if name in ("NotifyFeishu", "NotifyLark"):
        url = plugin.webhook_url if name == "NotifyLark" else plugin.notify_url.format(token=plugin.token)
        return [Feishu(url.rstrip("/"), plugin.user)]
    if name == "NotifyServerChan":
        return [ServerChan(plugin._notify_url)]  # each edition of the service has a host of its own
    if name == "NotifyEmail":
        return Email.for_each_recipient(plugin)
    kind = BY_PLUGIN.get(name, Apprised)
    if not kind.recipients_in or len(recipients := getattr(plugin, kind.recipients_in)) < 2:
        return [kind(plugin)]
    copies = [copy(plugin) for _ in recipients]
    for one, recipient in zip(copies, recipients, strict=True):
        setattr(one, kind.recipients_in, [recipient])
    return list(map(kind, copies))
