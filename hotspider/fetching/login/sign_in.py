"""The requests of one sign-in. They pass through the downloader like any other."""

import asyncio
import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from scrapy import Request

from hotspider import meta
from hotspider.config.selectors import compile_json
from hotspider.config.source import Render, Source
from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.failures import FetchRefused
from hotspider.fetching.fetcher import Fetches
from hotspider.fetching.login.account import Account, TurnedAway, WrongPassword
from hotspider.fetching.login.credentials import OwnHosts
from hotspider.fetching.login.session import Session
from hotspider.fetching.requests import REDIRECT_STATUSES, request_for
from hotspider.messages import Reply
from hotspider.parsing.documents import parse_document
from hotspider.parsing.forms import FORM_TYPE, FormPage, NoForm, Submission
from hotspider.parsing.urls import origin_of, resolve
from hotspider.parsing.walls import is_login_url

logger = logging.getLogger(__name__)

_REFUSALS = (400, 401, 403, 422)
_MOST_STEPS = 10
_WITH_COOKIE = "Sign in with your own browser, and give its cookie under `headers` in place of `login`."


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
        self._has_scripts = self._has_sent = self._was_repeat = False
        self._plain_try: Submission | None = None
        """The plain request that carried the password."""
        self._answered: str | None = None
        """The address of the latest page, if that was the answer to a POST."""
        self._cookies_before: set[str] = set()
        self._refused_cookies: set[str] | None = None
        """If the site turned that away, the names of the cookies that we then had."""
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
        elif login.render is None and self._account.needs_browser:
            try:
                await self._in_browser(values)
            except SourceError as error:  # unless it was a plain no, the next try begins afresh
                self._account.note_browser(is_needed=isinstance(error, TurnedAway))
                raise
        else:
            await self._by_form_or_browser(values)

    def admit(self, request: Request) -> None:
        """Each of its hops passes here, whether we made it or the login page's scripts did."""
        request.meta.update({meta.SESSION: self.session, "cookiejar": self.session.jar, "dont_cache": True})
        shown = f"{request.url} {request.headers.to_string().decode(errors='replace')}"
        if request.body or mask(shown, self._account.credentials.secrets) != shown:
            self.check_host(request.url)
            if self._repeats_refused_try(request):
                self._was_repeat = True
                raise FetchRefused(Cause.LOGIN, "The site has just refused this very form.")
            self._has_sent = True

    def _repeats_refused_try(self, request: Request) -> bool:
        """If the page's scripts add nothing to what was refused, a second try would only lock the account."""
        if not self._plain_try or self._refused_cookies is None or request.url != self._plain_try.url:
            return False
        typed = self._plain_try.names

        def shape(body: bytes) -> dict[str, str]:  # a token differs with each page
            pairs = parse_qsl(body.decode("latin-1"), encoding="latin-1")
            return {name: value if name in typed else "" for name, value in pairs}

        cookies = (request.headers.get("Cookie") or b"").decode("latin-1").split("; ")
        has_new_cookie = {one.partition("=")[0] for one in cookies if one} - self._refused_cookies
        return shape(request.body) == shape(self._plain_try.body) and not has_new_cookie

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
        self._account.note_try()
        reply = await self._post(
            self._url, body.encode(), FORM_TYPE if is_form else "application/json", self._url
        )
        if reply.status in _REFUSALS:
            raise self._refused(f"it answers HTTP {reply.status}")
        _check_status(reply)
        if self.session.looks_signed_out(reply):
            raise self._refused("its answer matches `signed_out`")
        if path := self._login.token:
            token = None
            with suppress(SourceError, ValueError):
                token = compile_json(path)(parse_document(reply, "json").root)[0]
            if not (token and isinstance(token, str)):
                raise self._refused(f"its answer has no token at `{path}`")
            self.session.use_token(token)

    async def _by_form_or_browser(self, values: dict[str, str]) -> None:
        try:
            landing = await self._by_form(values)
        except (NoForm, TurnedAway) as plain:
            if self._login.render is False or not self._has_scripts:
                raise
            if isinstance(plain, TurnedAway):
                self._refused_cookies = {cookie.name for cookie in self.session.jar}
            try:
                await self._in_browser(values)
            except SourceError as error:
                if error.cause is Cause.BROWSER and isinstance(plain, NoForm):
                    raise NoForm(Cause.LOGIN, f"{plain.message} {error.message}", error.advice) from None
                if self._was_repeat or not (self._has_sent or (self._withheld and not self._plain_try)):
                    raise plain from None
                if not isinstance(error, TurnedAway):
                    raise (plain if self._plain_try else error) from None
                self._account.note_browser(is_needed=True)
                raise
            self._account.note_browser(is_needed=bool(self._plain_try))
        else:
            if landing and landing.is_nearly_blank and landing.has_scripts and self._login.render is None:
                await self._let_scripts_finish(landing, values)

    async def _by_form(self, values: dict[str, str]) -> FormPage | None:
        """Go from page to page until the password has been sent and nothing leads on. Gives the last page."""
        page = await self._page(await self._fetch(self._url))
        if page.reply.status != 401:  # some sites show the form with that status
            _check_status(page.reply)
        unsent, secret = list(values), self._account.credentials.secret_names
        for _ in range(_MOST_STEPS):
            step = page.onward()
            if not (unsent or step):
                self._check_answer(page, values)
                return page
            self._has_scripts |= page.has_scripts and bool(unsent)
            if not step:
                if len(unsent) == len(values):
                    self.session.login_page = page.reply.url
                step = page.fill(values, unsent, secret)
            unsent = [name for name in unsent if name not in step.names]
            if step.names and (not unsent or step.names & secret):
                self._plain_try = step
                self._account.note_try()
            try:
                reply = await self._send(step, page.reply.url)
            except SourceError as error:
                if unsent or step.names:
                    raise
                logger.warning("The site took the password, but its next step was not made. %s", error)
                return None
            self._answered = (
                reply.url if step.method == "POST" and reply.status not in REDIRECT_STATUSES else None
            )
            try:
                page = await self._page(reply)
            except SourceError:
                if unsent:
                    raise
                return None  # the source's own request will tell
            if unsent:
                _check_status(page.reply)
        raise SourceError(Cause.LOGIN, f"Signing in has not ended after {_MOST_STEPS} pages.")

    async def _page(self, reply: Reply) -> FormPage:
        if reply.status in REDIRECT_STATUSES and (
            url := resolve(reply.headers.get("location", ""), reply.url)
        ):
            reply = await self._fetch(url)
        return await asyncio.to_thread(FormPage, reply, self.source.encoding)

    def _check_answer(self, page: FormPage, values: dict[str, str]) -> None:
        assert self._plain_try
        reply, typed = page.reply, self._plain_try.names
        is_answer = reply.url == self._answered
        is_back = is_answer or reply.url == self._plain_try.url or self.session.is_login_page(reply.url)
        is_first_step = reply.url == self.session.login_page and page.asks_for(values.keys() - typed)
        if (
            (is_back and page.asks_for_password(values))
            or is_first_step
            or self.session.looks_signed_out(reply)
        ):
            raise self._turned_away(page, values, "it shows the form again", is_no=True)
        if is_answer and reply.status in _REFUSALS:
            raise self._turned_away(
                page, values, f"it answers HTTP {reply.status}", is_no=reply.status == 401
            )
        if is_answer:
            _check_status(reply)
        if is_back and page.is_nearly_blank and page.blames_password:
            raise self._refused("it says that the password is wrong")
        if (is_back or is_login_url(reply.url)) and page.has_challenge(values):
            raise self._turned_away(page, values, "it asks for more", is_no=False)

    def _turned_away(self, page: FormPage, values: dict[str, str], how: str, *, is_no: bool) -> TurnedAway:
        """`is_no` if `how` means a wrong password, unless the page gives another reason."""
        site = origin_of(self._url)
        if not page.blames_password:
            if page.has_challenge(values):
                return TurnedAway(Cause.LOGIN, f"{site} asks for a CAPTCHA or a one-time code.", _WITH_COOKIE)
            if page.blames_form or not is_no:
                message = f"{site} did not take the form, and does not say that the password is wrong: {how}."
                return TurnedAway(Cause.LOGIN, message, _WITH_COOKIE)
        return self._refused(how)

    async def _let_scripts_finish(self, landing: FormPage, values: dict[str, str]) -> None:
        """The password was taken, but a script of the page that followed may be what starts the session."""
        try:
            if landing.reply.url != self._answered:
                await self._fetch(landing.reply.url, {meta.TYPING: self._typing({})}, render=self._render)
            elif not any(cookie.name not in self._cookies_before for cookie in self.session.jar):
                await self._in_browser(values)  # the answer to a POST cannot be opened again
                self._account.note_browser(is_needed=True)
        except SourceError as error:
            logger.debug("The browser could not finish the sign-in: %s", error)

    async def _in_browser(self, values: dict[str, str]) -> None:
        keys = {meta.TYPING: self._typing(values), "dont_retry": True}
        self._has_sent = False
        try:
            reply = await self._fetch(self._url, keys, render=self._render)
        except SourceError as error:  # its kind would say that nothing was sent, but any hop may have failed
            raise SourceError(error.cause, error.message, error.advice) from None
        if reply.status in _REFUSALS or self.session.looks_signed_out(reply):
            page = await asyncio.to_thread(FormPage, reply)
            if self._withheld and not page.blames_password:
                raise SourceError(Cause.LOGIN, self._withheld.message, self._withheld.advice)
            if not (self._has_sent or page.has_challenge(values)):
                raise SourceError(
                    Cause.LOGIN, f"{reply.url} did not send its form when it was filled in.", _WITH_COOKIE
                )
            raise self._turned_away(page, values, "it shows the form again", is_no=reply.status in (200, 401))
        if reply.status >= 500:
            _check_status(reply)

    @property
    def _render(self) -> Render:
        return Render(timeout=max(60, self.source.render.timeout if self.source.render else 0))

    def _typing(self, values: dict[str, str]) -> Typing:
        def before_sending() -> None:
            self._has_sent = False
            self._account.note_try()

        return Typing(values, self.check_host, before_sending)

    async def _send(self, step: Submission, page: str) -> Reply:
        if step.method == "GET":
            return await self._fetch(step.url)
        return await self._post(step.url, step.body, FORM_TYPE, page)

    async def _post(self, url: str, body: bytes, content_type: str, page: str) -> Reply:
        # Frameworks check these against forged requests.
        headers = {"Content-Type": content_type, "Origin": origin_of(page), "Referer": page}
        self._cookies_before = {cookie.name for cookie in self.session.jar}
        for _ in range(2):
            reply = await self._fetch(
                url, {"dont_retry": True}, headers, method="POST", body=body, follow_redirects=False
            )
            if reply.status not in (307, 308):
                break
            url = resolve(reply.headers.get("location", ""), url) or url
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
