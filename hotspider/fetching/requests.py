"""The requests that hotspider makes, and their responses as plain data."""

import asyncio
import string
from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum, auto
from typing import Any
from urllib.parse import quote

from scrapy import Request
from scrapy.http import Response

from hotspider import meta
from hotspider.config.source import Render, Source
from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.part_file import PartFile
from hotspider.messages import Reply, Validators
from hotspider.parsing.actions import ACTS, ADVICE, ActionGuard, without_nonces
from hotspider.parsing.urls import host_of, split_login, web_url

MAX_REDIRECTS = 10
REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})
BROWSER_SLOT = "hotspider.browser"
"""The download slot of a rendered page's own requests. The page holds the host's slot meanwhile."""

_ALWAYS = {
    "verbatim_url": True,
    "depth_reset": True,
    "referrer_policy": "no-referrer",  # the previous URL may hold a secret
    "give_up_log_level": "DEBUG",  # whoever asked reports the failure
}
_IN_BROWSER = {
    meta.SUBRESOURCE: True,
    "dont_retry": True,
    "download_slot": BROWSER_SLOT,
    "autothrottle_dont_adjust_delay": True,
}


class Stage(Enum):
    """How far a visit's request has come. A retry or a redirect goes through the last three again."""

    YIELDED = auto()
    SCHEDULED = auto()
    DOWNLOADING = auto()
    DOWNLOADED = auto()


class AwaitedResponse(asyncio.Future[Response]):
    """What a visit waits for. It passes in `meta` from a request to its retries and redirects."""

    stage = Stage.YIELDED


class SourceRequest(Request):
    """Scrapy logs a request by its repr, so this one hides secrets there."""

    __slots__ = ()

    def __repr__(self) -> str:
        return mask(super().__repr__(), secrets_of(self))


def request_for(
    url: str,
    *,
    method: str = "GET",
    body: bytes = b"",
    headers: Mapping[str, str] | None = None,
    source: Source | None = None,
    secrets: tuple[str, ...] = (),
    validators: Validators | None = None,
    render: Render | None = None,
    follow_redirects: bool = True,
    is_link: bool = False,
    public_only: bool = False,
    subresource: bool = False,
    accepts: Callable[[str], bool] | None = None,
    max_size: int | None = None,
    timeout: float | None = None,
    save_to: PartFile | None = None,
) -> Request:
    """`hotspider.meta` says what the arguments mean. Raises SourceError if the URL is not http(s)."""
    if not (resolved := web_url(url)):
        raise SourceError(Cause.ADDRESS, f"{mask(url, secrets)[:200]} is not a usable http(s) URL.")
    resolved, login = split_login(resolved)
    if is_link and source and ActionGuard(source).names_action(resolved):
        raise acting_link(resolved, secrets)
    given: dict[str, Any] = {
        meta.IS_LINK: is_link,
        meta.SOURCE: source,
        meta.HEADERS: {**login, **(headers or {})},
        meta.VALIDATORS: validators,
        meta.RENDER: render,
        meta.PUBLIC_ONLY: public_only or (source and source.public_only),
        meta.ACCEPTS: accepts,
        meta.SAVE_TO: save_to,
        "cookiejar": source and source.name,
        "dont_redirect": not follow_redirects,
        "handle_httpstatus_all": not follow_redirects,
        "download_maxsize": max_size,
        "download_timeout": timeout or (source and source.timeout),
    }
    keys = {key: value for key, value in given.items() if value}
    keys |= {meta.SECRETS: secrets, **_ALWAYS, **(_IN_BROWSER if subresource else {})}
    return SourceRequest(resolved, method=method, body=body, meta=keys, dont_filter=True)


def acting_link(url: str, secrets: tuple[str, ...]) -> SourceError:
    return SourceError(
        Cause.ADDRESS, f"{without_nonces(mask(url, secrets))} is not followed: it {ACTS}.", ADVICE
    )


def is_ours(request: Request) -> bool:
    """False for the requests of a user's own spiders and components."""
    return meta.SECRETS in request.meta


def is_web(request: Request) -> bool:
    """False for the likes of `file:` and `data:`, which have no host to be polite to."""
    return request.url.startswith(("http:", "https:"))


def secrets_of(request: Request) -> tuple[str, ...]:
    secrets: tuple[str, ...] = request.meta.get(meta.SECRETS, ())
    return secrets


def first_url(request: Request) -> str:
    """The URL that was asked for, before any redirect."""
    url: str = request.meta.get("redirect_urls", [request.url])[0]
    return url


def header_texts(response: Response) -> dict[str, str]:
    return {
        name.decode("latin-1").lower(): _header_text(b"\n".join(values))
        for name, values in dict.items(response.headers)
    }


def _header_text(value: bytes) -> str:
    """Bytes that are not UTF-8, such as a file's name in GBK, are kept as percent escapes."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return quote(value, safe=string.printable)


def content_of(response: Response) -> Reply:
    """Raises SourceError for a 429 that the retries did not get past."""
    assert response.request
    if response.status == 429:
        message = f"{host_of(response.url)} says that we ask too often (HTTP 429)."
        raise SourceError(Cause.RATE_LIMITED, message, "Set a longer `delay` or `revisit`.")
    url = mask(response.url, secrets_of(response.request))
    content = Reply(url=url, status=response.status, headers=header_texts(response), body=response.body)
    if seen := response.meta.get(meta.RENDERED):
        return replace(
            content,
            rendered=seen.rendered,
            navigations=seen.navigations,
            ajax=seen.ajax,
            cut_short=seen.cut_short,
        )
    return content
