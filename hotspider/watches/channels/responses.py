"""Reads a service's answer. Many refuse with HTTP 200, and say so only in the body."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from requests import Response

from hotspider.parsing.walls import was_sent_to_login
from hotspider.watches.channels.base import MessageRefused, MessageTooLarge, ServerError, TooFast

_LONGEST_REASON = 300
_LONGEST_REST = 86_400
_REASON_KEYS = ("errmsg", "msg", "description", "error", "message", "StatusMessage")
_TOO_LARGE = re.compile(r"too[ _]?(long|large|big)|exceed max length|or fewer in length|大小不合法", re.I)
# A code does not always tell: Feishu's 9499 is also a bad request, and Server酱's 40001 a wrong key.
_TOO_FAST = re.compile(r"too many (request|message)|frequency limit|rate[ _]?limit", re.I)
_DAY_IS_USED = re.compile(r"daily \w+ quota|当天的发送次数", re.I)
_QUOTA_REST = 3600


@dataclass(frozen=True)
class Codes:
    """The error codes in a service's JSON. Each of its answers has one, and 0 is success."""

    keys: tuple[str, ...]
    too_large: tuple[int, ...] = ()
    too_fast: tuple[int, ...] = ()


def body_of(response: Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def check(response: Response, codes: Codes | None = None) -> None:
    """Raises ChannelError, with the service's own words, unless the answer means that it has the message."""
    if _lost_its_body(response):
        raise MessageRefused(
            "Its address redirects, which drops the message. Use the address that it leads to."
        )
    if response.history and was_sent_to_login(response.history[0].url, response.url):
        raise MessageRefused("Its address redirects to a login page.")
    body, status = body_of(response), response.status_code
    code = next((body[key] for key in (codes.keys if codes else ["errcode"]) if key in body), None)
    code = int(code) if isinstance(code, str) and code.isdecimal() else code
    says_no = code not in (0, None) or _says_failure(body)
    if 200 <= status < 300 and not says_no:
        if codes and code is None:
            raise MessageRefused(
                "Something answered, but not as the service does. Is a login page in the way?"
            )
        return
    words = next((str(body[key]) for key in _REASON_KEYS if body.get(key)), "")
    if "html" not in response.headers.get("Content-Type", "") and (not words or "errors" in body):
        words = response.content[: 4 * _LONGEST_REASON].decode(errors="replace")
    words = " ".join((words or response.reason or "").split())[:_LONGEST_REASON].rstrip(".")
    reason = f"It answered: {words} ({f'code {code}' if code else f'HTTP error={status}'})."
    if _DAY_IS_USED.search(words):
        raise TooFast(reason, _QUOTA_REST)
    if status == 429 or _TOO_FAST.search(words) or (codes and code in codes.too_fast):
        raise TooFast(reason, _asked_rest(response, body))
    if status == 413 or _TOO_LARGE.search(words) or (codes and code in codes.too_large):
        raise MessageTooLarge(reason)
    raise (ServerError if status >= 500 or code == -1 else MessageRefused)(reason)


def _says_failure(body: dict[str, Any]) -> bool:
    """The usual ways to say so. A lower or higher `code`, such as 1 or 10000, is success to some programs."""
    status, code = str(body.get("status")).lower(), body.get("code")
    return (
        any(body.get(key) is False for key in ("ok", "success"))
        or status in ("error", "fail", "failed", "failure")
        or (isinstance(code, int) and 400 <= code < 1000)
    )


def _lost_its_body(response: Response) -> bool:
    """After a 301 or 302 a POST goes on as an empty GET. Google's scripts send one when they have run."""
    return any(
        hop.status_code in (301, 302)
        and hop.request.body
        and urlsplit(hop.headers["Location"]).hostname != "script.googleusercontent.com"
        for hop in response.history
    )


def _asked_rest(response: Response, body: dict[str, Any]) -> float | None:
    """Telegram and Discord say it in the body, and the others in a header."""
    inner = body.get("parameters", body)
    for given in (isinstance(inner, dict) and inner.get("retry_after"), response.headers.get("Retry-After")):
        with suppress(TypeError, ValueError):
            if float(given) > 0:  # type: ignore[arg-type]
                return min(float(given), _LONGEST_REST)  # type: ignore[arg-type]
    return None
