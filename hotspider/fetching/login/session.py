"""What one sign-in gave, cookies included, and how to tell from a response that it has ended."""

import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any

from scrapy.http.cookies import CookieJar

from hotspider.config.templates import TemplateContext, spellings
from hotspider.errors import Cause, SourceError
from hotspider.fetching.login.credentials import Credentials
from hotspider.fetching.requests import REDIRECT_STATUSES
from hotspider.messages import Reply
from hotspider.parsing.decoding import sniff
from hotspider.parsing.documents import parse_document
from hotspider.parsing.urls import host_of, path_and_query, resolve
from hotspider.parsing.walls import is_named_sign_in

_SHORTEST_TOKEN = 16
_NEW_SECONDS = 60

BrowserCookie = Any
"""A dict in Playwright's form, which is also the one that is saved."""


class SignedOut(SourceError):
    """A request of a rendered page was asked to sign in, which ends that render."""

    def __init__(self) -> None:
        super().__init__(Cause.LOGIN, "The session has ended.")


class Session:
    def __init__(self, credentials: Credentials, saved: Mapping[str, Any] | None = None) -> None:
        saved = saved or {}
        self.login, self._credentials = credentials.login, credentials
        self.id: str = saved.get("id") or uuid.uuid4().hex
        self._began = None if saved else time.monotonic()
        self.jar = SessionJar(saved.get("cookies", ()))
        self.storage: dict[str, dict[str, dict[str, str]]] = saved.get("storage", {})
        """By origin, what the site's scripts keep in localStorage and sessionStorage."""
        self.login_page: str = saved.get("login_page", credentials.url)
        """Where `login.url` led."""
        self.use_token(saved.get("token"))

    @property
    def is_new(self) -> bool:
        return self._began is not None and time.monotonic() - self._began < _NEW_SECONDS

    def use_token(self, token: str | None) -> None:
        self._token = token
        self.headers = TemplateContext({"token": token}).render_headers(self.login.headers) if token else {}
        self.secrets = (*spellings(token or ""), *self._credentials.secrets)
        self.secrets_in_bodies = tuple(one for one in self.secrets if one == token or not one.isdigit())
        """A PIN is masked only in what is extracted, since `***` would break a page's scripts and JSON."""

    def saved(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "cookies": self.jar.all(),
            "storage": self.storage,
            "login_page": self.login_page,
            "token": self._token,
        }

    def private_values(self) -> tuple[str, ...]:
        """For an archive, which must not hold what would let its reader take the session over."""
        stored = (
            value for areas in self.storage.values() for area in areas.values() for value in area.values()
        )
        values = (*(cookie.value or "" for cookie in self.jar), *stored)
        return (*self.secrets, *spellings(*(value for value in values if len(value) >= _SHORTEST_TOKEN)))

    def is_login_page(self, url: str) -> bool:
        """By its name too: an API's `login.url` is not the page that people are sent to."""
        known = (self._credentials.url, self.login_page)
        return is_named_sign_in(url) or any(_is_page(url, page) for page in known)

    def has_ended(self, asked_url: str, reply: Reply) -> bool:
        if reply.status in REDIRECT_STATUSES and not self.is_login_page(asked_url):
            return self.is_login_page(resolve(reply.headers.get("location", ""), asked_url) or "")
        return reply.status == 401 or self.looks_signed_out(reply)

    def has_ended_for_script(self, asked_url: str, reply: Reply) -> bool:
        """With `signed_out`, a 401 does not count here: the page may well do without that call."""
        if self.login.signed_out:
            return sniff(reply.body) == "json" and self.looks_signed_out(reply)
        return self.has_ended(asked_url, reply)

    def looks_signed_out(self, reply: Reply) -> bool:
        """By the file's `signed_out`."""
        if not (self.login.signed_out and reply.body):
            return False
        is_json = sniff(reply.body) == "json"
        select = self.login.signed_out_selector(for_json=is_json)
        if select and (is_json or reply.media_type.endswith(("html", "xml")) or not reply.media_type):
            with suppress(SourceError, ValueError):  # whoever asked reports what cannot be read
                found = select(parse_document(reply, "json" if is_json else "html").root)
                return any(hasattr(one, "tag") or one for one in found)
        return False


def _is_page(url: str, page: str) -> bool:
    """It may have more in its query, such as where to go afterwards."""
    if not url.startswith("http") or host_of(url) != host_of(page):
        return False
    (path, query), (page_path, page_query) = path_and_query(url), path_and_query(page)
    route, page_route = (one.partition("#")[2].partition("?")[0] for one in (url, page))
    # The query names the page only where one script serves them all, as in /index.php?action=login.
    is_script = page_path == "/" or "." in page_path.rpartition("/")[2]
    has_query = not is_script or set(page_query.split("&")) - {""} <= set(query.split("&"))
    return path.rstrip("/") == page_path.rstrip("/") and has_query and page_route in ("", route)


class SessionJar(CookieJar):
    """One jar of cookies that both Scrapy's middleware and the browser can use."""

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
