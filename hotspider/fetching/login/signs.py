"""The signs that a response is a member's. A site that ends a session with status 200 drops some of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hotspider.errors import SourceError
from hotspider.fetching.login.session import Session
from hotspider.messages import Reply
from hotspider.parsing.decoding import decode, sniff
from hotspider.parsing.documents import parse_document

NO_WAY_IN = "no link or form to sign in"
WAY_OUT = "a link or button to sign out"


def _control(address: str, label: str) -> re.Pattern[str]:
    by_address = rf"""(?:href|action)=["']?[^"'\s<>]{{0,200}}?\b(?:{address})(?:\.\w+)?/?["'\s>?&]"""
    return re.compile(rf"{by_address}|>\s{{0,99}}(?:{label})\s{{0,99}}</(?:a|button|span)>", re.IGNORECASE)


_WAY_IN = _control("log[-_]?in|sign[-_]?in", "log ?in|sign ?in|[请請]?登[录錄入](?:/注册)?")
_WAY_OUT = _control("log[-_]?o(?:ut|ff)|sign[-_]?out", "log ?out|sign ?out|退出(?:登录)?|注销|登出")
_PASSWORD_INPUT = re.compile(r"""<input\b[^<>]{0,500}type=["']?password""", re.IGNORECASE)
_SESSION_COOKIE = re.compile(r"(?!.*[cx]srf).*(sess|sid$|auth|logged|token|jwt)", re.IGNORECASE)
_MEMBER_KEY = re.compile(
    r"(is_?)?(log(ged)?_?in|signed_?in|authenticated|member)|(current_?)?user(_?(id|name|info))?|viewer|me|uid",
    re.IGNORECASE,
)


def signs_of(reply: Reply, session: Session, *, is_one_page: bool) -> set[str]:
    """`is_one_page` if it is compared with the same page, and not with others of its site."""
    # Trackers' scripts keep short sessions of their own, under names such as _hjSession.
    cookies = (one["name"] for one in session.jar.all() if one["httpOnly"] or not one["name"].startswith("_"))
    signs = {f"the cookie {name}" for name in cookies if _SESSION_COOKIE.match(name)}
    if sniff(reply.body) == "json":
        with suppress(SourceError):
            signs.update(_member_keys(parse_document(reply, "json").root) if is_one_page else ())
        return signs | {NO_WAY_IN}
    html = decode(reply) if "html" in reply.media_type else ""
    has_way_out = _WAY_OUT.search(html)
    if has_way_out or not (_WAY_IN.search(html) or _PASSWORD_INPUT.search(html)):
        signs.add(NO_WAY_IN)
    return signs | {WAY_OUT} if has_way_out and is_one_page else signs


def _member_keys(value: Any, depth: int = 2) -> Iterator[str]:
    """Such as `user` or `isLogin`, beside the rows and not in them."""
    for key, item in value.items() if isinstance(value, dict) and depth else ():
        if item and _MEMBER_KEY.fullmatch(key):
            yield f"the key {key}"
        yield from _member_keys(item, depth - 1)
