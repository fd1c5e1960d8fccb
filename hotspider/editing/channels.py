"""A channel's address, from what each service shows its users, and its name for them."""

import re
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from hotspider.config.watches import channel_id
from hotspider.editing.refusals import EditRefused

# By what their addresses have, as Apprise writes them or as they are pasted.
_SERVICES = {
    "E-mail": r"^mailto",
    "ntfy": r"^ntfy|//ntfy\.",
    "Telegram": r"^tgram|/sendMessage",
    "WeCom": r"^wecombot|/cgi-bin/webhook/send",
    "DingTalk": r"^dingtalk|/robot/send",
    "Feishu": r"^feishu|^lark|/open-apis/bot/",
    "Slack": r"^slack|//hooks\.slack\.",
    "Discord": r"^discord|//discord\.com/",
    "Bark": r"^bark|//api\.day\.app/",
    "Webhook": r"^(?:http|json|form|xml)s?:",
}


def channel_names(addresses: list[str]) -> dict[str, tuple[str, int | None]]:
    """By each channel's id, its service, and a number if several use that. Neither tells of the address."""
    services = {channel_id(address): _service(address) for address in addresses}
    alike = {id: [other for other in services if services[other] == services[id]] for id in services}
    return {id: (services[id], ids.index(id) + 1 if ids[1:] else None) for id, ids in alike.items()}


def _service(address: str) -> str:
    known = (name for name, marks in _SERVICES.items() if re.search(marks, address))
    return next(known, channel_id(address).partition("-")[0].capitalize())


def channel_address(service: str, typed: Mapping[str, str]) -> str | None:
    """None if nothing was chosen. `typed` has `address`, and what else the service's form asks for."""
    address, secret, server, to = (
        typed.get(name, "").strip() for name in ("address", "secret", "server", "to")
    )
    if not address and service:
        raise EditRefused("The channel that you chose has no address yet. Fill it in, or choose no channel.")
    if not address:
        return None
    if service == "email":
        return _mail(address, secret, server, to)
    if service == "telegram":
        if not to:
            raise EditRefused("Telegram also needs the id of the chat.")
        return f"tgram://{address}/{quote(to, safe='@')}"
    if service in ("ntfy", "bark"):
        host = {"ntfy": "ntfy.sh", "bark": "api.day.app"}[service]
        whole = (
            address if "://" in address else f"https://{address if '/' in address else f'{host}/{address}'}"
        )
        scheme, _, rest = whole.partition("://")
        # Bark's app shows its address with a sample message after the key.
        place = "/".join(rest.partition("?")[0].split("/")[:2])
        return {"http": f"{service}://{place}", "https": f"{service}s://{place}"}.get(scheme, address)
    if secret:  # DingTalk's and Feishu's, for signing
        return f"{address}{'&' if '?' in address else '?'}secret={quote(secret, safe='')}"
    return address


def _mail(address: str, password: str, server: str, to: str) -> str:
    name, at, domain = address.rpartition("@")
    if not (name and at and password):
        raise EditRefused("E-mail needs the address that sends, and its password.")
    host, _, port = server.partition(":")
    options = {"from": address, "to": to or address, "pass": quote(password)}  # Apprise decodes it twice
    # Without a server, Apprise knows those of the large providers, and how each wants the user's name.
    options |= {"smtp": host, "user": address} if host else {"user": name}
    options |= {"mode": "ssl"} if port == "465" else {}
    return f"mailtos://{domain}{port and ':'}{port}?{urlencode(options, quote_via=quote)}"
