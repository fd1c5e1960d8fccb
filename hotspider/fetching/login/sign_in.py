"""The requests of one sign-in. They pass through the downloader like any other."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from scrapy import Request

from hotspider import meta
from hotspider.config.selectors import compile_json
from hotspider.config.source import Render, Source
from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.failures import FetchRefused
from hotspider.fetching.fetcher import Fetches
from hotspider.fetching.login.account import Account, WrongPassword
from hotspider.fetching.login.credentials import OwnHosts
from hotspider.fetching.login.session import Session
from hotspider.fetching.requests import REDIRECT_STATUSES, request_for
from hotspider.messages import Reply
from hotspider.parsing.documents import parse_document
from hotspider.parsing.forms import FORM_TYPE, NoForm, asks_for_password, fill_form
from hotspider.parsing.urls import origin_of, resolve

_REFUSALS = (400, 401, 403, 422)


@dataclass(frozen=True)
class Typing:
    """What the browser is to do on the login page."""

    values: Mapping[str, str]
    check_host: Callable[[str], None]
    before_sending: Callable[[], None]


class SignIn:
    def __init__(
        self,
        account: Account,
        session: Session,
        source: Source,
        hosts: OwnHosts,
        fetcher: Fetches,
        public_only: bool,
    ) -> None:
        self._account, self._hosts, self._fetcher, self._public_only = account, hosts, fetcher, public_only
        self.session = session
        self._withheld: SourceError | None = None
        self._login, self._url = account.credentials.login, account.credentials.url
        self.source = source.model_copy(update={"robots": self._login.robots or source.robots, "warc": None})
        """Its requests, and those that its page makes in the browser, are known by this very object."""

    async def run(self) -> None:
        """Fill the session. Raises SourceError, as WrongPassword if the site said no."""
        login, render = self._login, self.source.render
        values = self._account.credentials.login.values(self.source.template_context())
        if not login.has_page:
            await self._by_api(values)
        elif login.render or (login.render is None and render and not render.auto):
            await self._in_browser(values)
        else:
            try:
                await self._by_form(values)
            except NoForm:
                if not (render and login.render is None):
                    raise
                await self._in_browser(values)

    def admit(self, request: Request) -> None:
        """Each of its hops passes here, whether we made it or the login page's scripts did."""
        request.meta.update({meta.SESSION: self.session, "cookiejar": self.session.jar, "dont_cache": True})
        shown = f"{request.url} {request.headers.to_string().decode(errors='replace')}"
        if request.body or mask(shown, self._account.credentials.secrets) != shown:
            self.check_host(request.url)

    def check_host(self, url: str) -> None:
        if url not in self._hosts:
            message = f"Signing in would send the password to {origin_of(url)}, which the file does not name."
            self._withheld = FetchRefused(
                Cause.LOGIN, message, "If you trust it, add it to `hosts` under `login`."
            )
            raise self._withheld

    async def _by_api(self, values: dict[str, Any]) -> None:
        is_form = self._login.form is not None
        body = urlencode(values) if is_form else json.dumps(values)
        reply = await self._post(self._url, body.encode(), FORM_TYPE if is_form else "application/json")
        if self.session.looks_signed_out(reply):
            raise self._refused("its answer matches `signed_out`")
        if path := self._login.token:
            token = None
            with suppress(SourceError, ValueError):
                token = compile_json(path)(parse_document(reply, "json").root)[0]
            if not (token and isinstance(token, str)):
                raise self._refused(f"its answer has no token at `{path}`")
            self.session.use_token(token)

    async def _by_form(self, values: dict[str, str]) -> None:
        page = await self._fetch(self._url)
        if page.status != 401:  # some sites show the form with that status
            _check_status(page)
        self.session.login_page = page.url
        form = fill_form(page, values, self.source.encoding)
        if not (action := resolve(form.url, page.url)):
            raise NoForm(Cause.LOGIN, "A script sends the form.", "Set `render: true` under `login`.")
        reply = await self._post(action, form.body, FORM_TYPE)
        if reply.status in REDIRECT_STATUSES and (url := resolve(reply.headers.get("location", ""), action)):
            with suppress(SourceError):  # the source's own request will then tell
                reply = await self._fetch(url)  # it may set more cookies, or show the form again
        is_back = reply.url == action or self.session.is_login_page(reply.url)
        self._check_form_is_gone(reply, is_back and asks_for_password(reply, values))

    async def _in_browser(self, values: dict[str, str]) -> None:
        render = Render(timeout=max(60, self.source.render.timeout if self.source.render else 0))
        typing = Typing(values, self.check_host, self._account.note_try)
        try:
            reply = await self._fetch(self._url, {meta.TYPING: typing, "dont_retry": True}, render=render)
        except SourceError as error:  # its kind would say that nothing was sent, but any hop may have failed
            raise SourceError(error.cause, error.message, error.advice) from None
        self._check_form_is_gone(reply, reply.status in _REFUSALS)
        if reply.status >= 500:
            _check_status(reply)

    def _check_form_is_gone(self, reply: Reply, seems_shown: bool) -> None:
        if seems_shown or self.session.looks_signed_out(reply):
            if withheld := self._withheld:
                raise SourceError(Cause.LOGIN, withheld.message, withheld.advice)
            raise self._refused("it shows the form again")

    async def _post(self, url: str, body: bytes, content_type: str) -> Reply:
        page = self.session.login_page
        # Frameworks check these against forged requests.
        headers = {"Content-Type": content_type, "Origin": origin_of(page), "Referer": page}
        self._account.note_try()
        for _ in range(2):
            reply = await self._fetch(
                url, {"dont_retry": True}, headers, method="POST", body=body, follow_redirects=False
            )
            if reply.status not in (307, 308):
                break
            url = resolve(reply.headers.get("location", ""), url) or url
        if reply.status in _REFUSALS:
            raise self._refused(f"it answers HTTP {reply.status}")
        _check_status(reply)
        return reply

    async def _fetch(
        self, url: str, keys: Mapping[str, Any] = {}, headers: Mapping[str, str] = {}, **options: Any
    ) -> Reply:
        context = self.source.template_context()
        own = context.render_headers(self.source.headers) if url in self._hosts else {}
        request = request_for(
            url,
            source=self.source,
            headers={name.title(): value for name, value in (*own.items(), *headers.items())},
            secrets=(*self._account.credentials.secrets, *context.secrets),
            public_only=self._public_only,
            **options,
        )
        request.meta.update(keys)
        try:
            return await self._fetcher.fetch(request)
        except SourceError as error:
            if error.cause is not Cause.ROBOTS:
                raise
            advice = 'If the site lets you sign in by program, add `robots: {ignore: "why"}` under `login`.'
            raise FetchRefused(Cause.ROBOTS, error.message, advice) from None

    def _refused(self, how: str) -> WrongPassword:
        return WrongPassword(f"{origin_of(self._url)} refused the sign-in: {how}.")


def _check_status(reply: Reply) -> None:
    if reply.status >= 400:
        message = f"Could not sign in: {reply.url} answers HTTP {reply.status}."
        raise SourceError(Cause.LOGIN, message, "" if reply.status >= 500 else "Check the `url` of `login`.")
