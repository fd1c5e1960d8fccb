"""One jar of cookies that both Scrapy's middleware and the browser can use."""

from collections.abc import Iterable
from contextlib import suppress
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any

from scrapy.http.cookies import CookieJar

BrowserCookie = Any
"""A dict in Playwright's form, which is also the one that is saved."""


class SessionJar(CookieJar):
    def __init__(self, cookies: Iterable[BrowserCookie] = ()) -> None:
        # By default Python gives a host's cookies to its subdomains too, as no browser does.
        super().__init__(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        self.update((), cookies)

    def all(self) -> list[BrowserCookie]:
        return [_for_browser(cookie) for cookie in self if not cookie.is_expired()]

    def update(self, before: Iterable[BrowserCookie], after: Iterable[BrowserCookie]) -> None:
        """Renders overlap, so each gives back only what it changed."""
        old, new = ({_identity(one): one for one in cookies} for cookies in (before, after))
        for identity in old.keys() - new.keys():
            with suppress(KeyError):
                self.clear(*identity)
        for identity, cookie in new.items():
            if identity not in old or any(
                cookie[name] != old[identity][name] for name in ("value", "expires")
            ):
                self.set_cookie(_from_browser(cookie))


def _identity(cookie: BrowserCookie) -> tuple[str, str, str]:
    """Python files the cookies of a name without a dot, such as localhost, under NAME.local."""
    domain = cookie["domain"]
    return domain if "." in domain else f"{domain}.local", cookie["path"], cookie["name"]


def _for_browser(cookie: Cookie) -> BrowserCookie:
    flags = {name.lower(): str(value).title() for name, value in vars(cookie)["_rest"].items()}
    is_bare_name = cookie.domain.endswith(".local") and cookie.domain.count(".") == 1
    return {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": cookie.domain.removesuffix(".local") if is_bare_name else cookie.domain,
        "path": cookie.path,
        "expires": cookie.expires or -1,
        "secure": cookie.secure,
        "httpOnly": "httponly" in flags,
        "sameSite": "None" if cookie.secure and flags.get("samesite") == "None" else "Lax",
    }


def _from_browser(cookie: BrowserCookie) -> Cookie:
    domain, path, name = _identity(cookie)
    return Cookie(
        version=0,
        name=name,
        value=cookie["value"],
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=domain.startswith("."),
        domain_initial_dot=domain.startswith("."),
        path=path,
        path_specified=True,
        secure=cookie["secure"],
        expires=int(cookie["expires"]) if cookie["expires"] > 0 else None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={"SameSite": cookie["sameSite"], **({"HttpOnly": ""} if cookie["httpOnly"] else {})},
    )
