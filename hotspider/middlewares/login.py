"""Signs a source in, gives its requests the session, and signs in again when that has ended."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from functools import partial

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from hotspider import meta
from hotspider.archive.warc import masked_body
from hotspider.config.source import Source
from hotspider.config.templates import mask
from hotspider.fetching.fetcher import Fetcher
from hotspider.fetching.login.account import Account
from hotspider.fetching.login.credentials import Credentials, OwnHosts
from hotspider.fetching.login.session import Session, SignedOut
from hotspider.fetching.login.sign_in import SignIn
from hotspider.fetching.login.signs import NO_WAY_IN, signs_of
from hotspider.fetching.requests import REDIRECT_STATUSES, header_texts
from hotspider.lists.requests import RequestRole
from hotspider.messages import Reply
from hotspider.services import Component, Services

_TURNED_AWAY = "hotspider_turned_away"  # the sessions with which the request was asked to sign in
_SIGNED_IN = "hotspider_signed_in"  # the request has had the one sign-in that it may cause
_MOST_SESSIONS = 4
_SAVE_AFTER = 1.0


@dataclass(frozen=True)
class _Member:
    """A source that has a `login`."""

    source: Source
    account: Account
    hosts: OwnHosts
    extraction_id: str


class LoginMiddleware(Component):
    """Between redirects and cookies. It never signs in on a response, which still holds the host's turn."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._accounts: dict[str, Account] = {}
        self._members: dict[str, _Member] = {}
        self._signing_in: dict[int, SignIn] = {}  # by the id of its source
        self._saving: asyncio.TimerHandle | None = None
        crawler.signals.connect(self._save, signals.engine_stopped)

    def process_request(self, request: Request) -> Awaitable[None] | None:
        source = request.meta.get(meta.SOURCE)
        if not (source and source.login) or request.url.endswith("/robots.txt"):
            return None
        if sign_in := self._signing_in.get(id(source)):
            sign_in.admit(request)
            return None
        return self._give_session(request, self._member(source))

    def process_response(self, request: Request, response: Response) -> Request | Response:
        session = request.meta.get(meta.SESSION)
        if not session or id(source := request.meta[meta.SOURCE]) in self._signing_in:
            return response
        member = self._member(source)
        if not self._saving and (b"Set-Cookie" in response.headers or request.meta.get(meta.RENDER)):
            self._saving = asyncio.get_running_loop().call_later(_SAVE_AFTER, self._save)
        if request.url not in member.hosts:
            return response
        reply = Reply(
            url=response.url, status=response.status, headers=header_texts(response), body=response.body
        )
        if request.meta.get(meta.SUBRESOURCE):
            if session.has_ended_for_script(request.url, reply):
                raise SignedOut
            return response
        if session.has_ended(request.url, reply) or _is_for_visitors(request, reply, session, member):
            return self._again(request, session, member.account)
        if response.status < 500 and (
            response.status not in REDIRECT_STATUSES or "dont_redirect" in request.meta
        ):
            member.account.note_use(session, was_for_this=_SIGNED_IN in request.meta)
        return _without(session.secrets_in_bodies, response)

    async def _give_session(self, request: Request, member: _Member) -> None:
        keys, account = request.meta, member.account
        if keys.get(meta.SUBRESOURCE):  # its render holds the host's turn, and signs in again if need be
            session = account.session or Session(account.credentials)
        else:
            sign_in = partial(self._sign_in, member, bool(keys.get(meta.PUBLIC_ONLY)))
            session, is_new = await account.session_for(sign_in, instead_of=keys.get(_TURNED_AWAY, ()))
            if is_new:
                keys[_SIGNED_IN] = True
            if earlier := keys.get(meta.SESSION):  # what the previous hop was given
                for name in earlier.headers:
                    request.headers.pop(name, None)
        keys.update({meta.SESSION: session, "cookiejar": session.jar})
        if request.url in member.hosts:
            request.headers.update(session.headers)

    async def _sign_in(self, member: _Member, public_only: bool, session: Session) -> None:
        sign_in = SignIn(
            member.account, session, member.source, member.hosts, Fetcher(self.crawler), public_only
        )
        self._signing_in[id(sign_in.source)] = sign_in
        try:
            await sign_in.run()
        finally:
            del self._signing_in[id(sign_in.source)]
        self.crawler.stats.inc_value("login/count")

    def _again(self, request: Request, session: Session, account: Account) -> Request:
        turned_away = (*request.meta.get(_TURNED_AWAY, ()), session)
        if _SIGNED_IN in request.meta or len(turned_away) == _MOST_SESSIONS:
            raise account.note_useless(mask(request.url, request.meta.get(meta.SECRETS, ())))
        keys = {key: value for key, value in request.meta.items() if key != meta.RENDERED}
        return request.replace(meta=keys | {_TURNED_AWAY: turned_away}, dont_filter=True)

    def _member(self, source: Source) -> _Member:
        member = self._members.get(source.name)
        if not member or member.source.login is not source.login:  # its file was read again
            assert source.login
            credentials = Credentials(source.login)
            if credentials.name not in self._accounts:
                self._accounts[credentials.name] = Account(credentials, Services.of(self.crawler).options)
            member = _Member(
                source, self._accounts[credentials.name], OwnHosts(source, credentials), source.extraction_id
            )
            self._members[source.name] = member
        return member

    def _save(self) -> None:
        if self._saving:
            self._saving.cancel()
        self._saving = None
        for account in self._accounts.values():
            account.save()


def _is_for_visitors(request: Request, reply: Reply, session: Session, member: _Member) -> bool:
    """Whether it lacks a sign that such responses had. Those just after a sign-in teach what to expect."""
    if reply.status != 200 or session.login.signed_out or session.is_login_page(request.url):
        return False
    role, _ = request.meta.get(meta.STEP, ("page", ""))
    is_one_page = role == RequestRole.FIRST_PAGE
    manner = "rendered" if request.meta.get(meta.RENDER) else "plain"
    kind = f"{member.source.name} {member.extraction_id} {role} {manner}"
    signs, usual = signs_of(reply, session, is_one_page=is_one_page), member.account.signs(kind)
    is_just_signed_in = _SIGNED_IN in request.meta or _TURNED_AWAY in request.meta
    if usual is None:
        if NO_WAY_IN not in signs and not (is_just_signed_in or session.is_new):
            return True
    elif usual <= signs:
        return False
    elif not is_just_signed_in or (is_one_page and NO_WAY_IN in usual - signs):
        return True
    member.account.note_signs(kind, signs if is_one_page or usual is None else signs & usual)
    return False


def _without(secrets: tuple[str, ...], response: Response) -> Response:
    """A page may repeat the password or the token."""
    if isinstance(response, TextResponse):
        body = masked_body(response.body, secrets)
        if body != response.body:
            return response.replace(body=body)
    return response
