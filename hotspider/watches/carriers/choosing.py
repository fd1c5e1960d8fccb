"""From a channel's URL to its carriers."""

import re
from copy import copy
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

from apprise import Apprise

from hotspider.config.values import parse_origin
from hotspider.watches.carriers.apprised import Apprised
from hotspider.watches.carriers.base import Carrier, ChannelError
from hotspider.watches.carriers.known import BY_PLUGIN
from hotspider.watches.carriers.listening import keep_urls_out_of_logs
from hotspider.watches.carriers.posted import Feishu, Webhook

# A pasted address is known by its path, since companies run these services, or relays, on their own hosts.
PASTED = re.compile(
    r"(?P<wecom>/cgi-bin/webhook/send)/?$"
    r"|(?P<dingtalk>/robot/send)/?$"
    r"|(?P<feishu>/open-apis/bot/v2/hook)/(?=[\w-]+/?$)"
    r"|(?P<slack>/services)/(?=T[A-Z0-9]+/B[A-Z0-9]+/\w+/?$)"
    r"|(?P<discord>/api(?:/v\d+)?/webhooks)/(?=\d+/[\w-]+/?$)"
)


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
    plugin = Apprise.instantiate(url)  # it knows the addresses of some more services, such as Teams
    return [Webhook(url)] if plugin is None else _through(plugin)


def _pasted(service: str, url: SplitResult, token: str, path: str) -> list[Carrier]:
    base, query = f"{url.scheme}://{url.netloc}{path}", dict(parse_qsl(url.query))
    if service == "feishu":
        return [Feishu(f"{base}/{token}", query.get("secret"))]
    if service == "wecom":
        plugin = _plugin(f"wecombot://{quote(query.get('key', ''))}")
        plugin.api_url = f"{base}?key={plugin.key}"
    elif service == "dingtalk":
        plugin = _plugin(f"dingtalk://{quote(query.get('access_token', ''))}?{url.query}")
        plugin.notify_url = base + "?access_token={token}"
    else:
        plugin = _plugin(f"{service}://{token}/?{url.query}".rstrip("/?"))
        plugin.webhook_url = plugin.notify_url = base
    return _through(plugin)


def _plugin(url: str) -> Any:
    if (plugin := Apprise.instantiate(url)) is None:
        raise ChannelError("Apprise does not accept this URL. Check its scheme and its parts.")
    return plugin


def _through(plugin: Any) -> list[Carrier]:
    name = type(plugin).__name__
    if name in ("NotifyFeishu", "NotifyLark"):
        url = plugin.webhook_url if name == "NotifyLark" else plugin.notify_url.format(token=plugin.token)
        return [Feishu(url.rstrip("/"), plugin.user)]
    kind = BY_PLUGIN.get(name, Apprised)
    if not kind.recipients_in or len(recipients := getattr(plugin, kind.recipients_in)) < 2:
        return [kind(plugin)]
    copies = [copy(plugin) for _ in recipients]
    for one, recipient in zip(copies, recipients, strict=True):
        setattr(one, kind.recipients_in, [recipient])
    return list(map(kind, copies))
