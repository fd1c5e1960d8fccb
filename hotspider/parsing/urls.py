"""URLs as browsers resolve them, and the normal form that tells whether two are one page."""

import re
import string
from base64 import b64encode
from collections.abc import Collection
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

from ada_url import join_url

MAX_URL_LENGTH = 2048
"""The limit of sitemaps.org. Longer URLs are not followed."""

ROUTE_MARKS = ("/", "!")
"""A fragment that starts with one of these is a single-page application's route."""

_NOISE_PARAMS = re.compile(
    r"utm_\w+|[gd]clid|[gw]braid|gad_source|srsltid|fbclid|msclkid|yclid|twclid|ttclid|igshid|mc_[ce]id|_g[al]"
    r"|_hs(enc|mi)|mkt_tok|spm|spm_id_from|vd_source"
    r"|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid",
    re.IGNORECASE,
)
# These names also number forum sections and conference sessions, so the value must look like a token.
_SESSION_PAIR = re.compile(r"(sid|sessid|session_?id)=(?=.*[a-z])[\w-]{24,}", re.IGNORECASE)
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*|/\(S\([a-z0-9]{24}\)\)", re.IGNORECASE)
_ALREADY_NORMAL = re.compile(r"https?://(?:[a-z0-9-]+\.)*[a-z0-9-]+(?::\d+)?/[\w./~-]*", re.ASCII).fullmatch
_LOGIN = re.compile(r"(\w+://)([^/?#]*)@")
_FINAL_DOT = re.compile(r"(?<=\w)\.(?=:|$)")
_RESPELLABLE = re.compile(r"%[0-9a-fA-F]{2}|[%\[\]{}|^`\\']")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def resolve(href: str, base: str, encoding: str = "utf-8") -> str | None:
    """The absolute URL that a browser would request, or None if that is no http(s) URL within the limit.

    `encoding` is that of the page with the link: a browser writes the query in it.
    The other functions here expect URLs that came through this one.
    """
    if encoding != "utf-8" and not href.isascii():
        href = _encode_query(href, encoding)
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) and len(url) <= MAX_URL_LENGTH else None


def web_url(text: str) -> str | None:
    """`resolve` for an address that must be whole by itself."""
    return resolve(text, text)


def host_of(url: str) -> str:
    """The host name, with the port unless it is the scheme's default."""
    return url.split("/", 3)[2].rpartition("@")[2]


def origin_of(url: str) -> str:
    return f"{url.partition(':')[0]}://{host_of(url)}"


def split_login(url: str) -> tuple[str, dict[str, str]]:
    """The URL without its `user:password@`, which every relative link would inherit, and that as a header."""
    if not (found := _LOGIN.match(url)):
        return url, {}
    pair = unquote_to_bytes(found[2] if ":" in found[2] else f"{found[2]}:")
    return found[1] + url[found.end() :], {"Authorization": f"Basic {b64encode(pair).decode()}"}


def is_own_host(url: str, own_url: str) -> bool:
    """Whether secrets meant for `own_url` may go to `url`: the same origin, or its upgrade to https."""
    return host_of(url) == host_of(own_url) and (url.startswith("https:") or own_url.startswith("http:"))


def path_and_query(url: str) -> tuple[str, str]:
    address, _, query = url.partition("#")[0].partition("?")
    return "/" + "".join(address.split("/", 3)[3:]), query


def url_key(url: str, ignore_params: Collection[str] = (), keep_route: bool = False) -> str:
    """What all spellings of one page's URL have in common. It is only a key: request the URL as linked."""
    if _ALREADY_NORMAL(url):
        return url
    path, query = path_and_query(url)
    key = _FINAL_DOT.sub("", origin_of(url)) + _respell(_PATH_SESSION.sub("", path))
    pairs = [pair for pair in _respell(query).split("&") if pair and not _is_noise(pair, ignore_params)]
    if pairs:
        # By name only: the order of one parameter's values can matter.
        key += "?" + "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    route = url.partition("#")[2]
    if keep_route and route.startswith(ROUTE_MARKS) and route.strip("!/"):
        key += "#" + _respell(route)
    return key


def parent_urls(url: str) -> list[str]:
    """The folders above a URL, nearest first: /a/b/c.html gives /a/b/, /a/ and /."""
    origin, (path, query) = origin_of(url), path_and_query(url)
    end = len(path) if query else len(path) - 1
    return [origin + path[: index + 1] for index in reversed(range(end)) if path[index] == "/"]


def _encode_query(href: str, encoding: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return quote_from_bytes(match[0].encode(encoding, "xmlcharrefreplace"))

    address, hash_mark, fragment = href.partition("#")
    path, question_mark, query = address.partition("?")
    return path + question_mark + _NON_ASCII.sub(escape, query) + hash_mark + fragment


def _is_noise(pair: str, ignore_params: Collection[str]) -> bool:
    name = pair.partition("=")[0]
    return bool(_NOISE_PARAMS.fullmatch(name) or _SESSION_PAIR.fullmatch(pair)) or (
        bool(ignore_params) and unquote(name) in ignore_params
    )


def _respell(text: str) -> str:
    """One spelling for each escape (RFC 3986, 6.2.2). Delimiters such as %26 and %2F keep their meaning."""

    def spelling(match: re.Match[str]) -> str:
        character = chr(int(match[0][1:], 16)) if len(match[0]) == 3 else match[0]
        return character if character in _UNRESERVED else f"%{ord(character):02X}"

    return _RESPELLABLE.sub(spelling, text)
