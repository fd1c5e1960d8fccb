"""One render: open the page, wait, click and scroll as the config says, and read the result."""

import asyncio
import json
import logging
import time
from dataclasses import replace
from importlib.resources import files

from playwright.async_api import Error, Page
from scrapy import Request

from hotspider import meta
from hotspider.config.lists import ListSource
from hotspider.config.source import Render
from hotspider.errors import Cause, SourceError
from hotspider.fetching.browser.document import PageDocument
from hotspider.fetching.browser.gate import Gate
from hotspider.fetching.browser.gathering import Gathering
from hotspider.fetching.browser.login import SignedInPage
from hotspider.messages import Reply
from hotspider.parsing.urls import web_url

logger = logging.getLogger(__name__)

_QUIET_SECONDS = 0.25
_HASTY_QUIET_SECONDS = 0.01
_BRIEF_SECONDS = 2
_READING_SECONDS = 3
_POLL_SECONDS = 0.05
_OBSERVER = files(__package__).joinpath("observer.js").read_text(encoding="utf-8")


class PageRender:
    def __init__(self, request: Request, page: Page, gate: Gate) -> None:
        self._request, self._page, self._gate = request, page, gate
        self._render: Render = request.meta[meta.RENDER]
        self._awaited = "the page"
        self._patience = min(10, self._render.timeout / 3)
        self._login = SignedInPage(page, request, self.settle) if meta.SESSION in request.meta else None
        self._document = PageDocument(page)
        self._gathering = Gathering(request, self, self._document, gate)
        timeout = self._render.timeout
        self._gather_until = asyncio.get_running_loop().time() + timeout - min(_READING_SECONDS, timeout / 4)

    async def run(self) -> Reply:
        """Raises SourceError, or Playwright's Error if the browser has died."""
        gate = self._gate
        self._page.once("close", lambda _: gate.end(Error("The browser was closed.")))
        self._page.once("crash", lambda _: gate.end(Error("The page crashed.")))
        driving = asyncio.create_task(self._drive())
        try:
            await asyncio.wait([gate.outcome], timeout=self._render.timeout)
            outcome = gate.outcome.result() if gate.outcome.done() else self._timeout()
        finally:
            driving.cancel()
            gate.close()
        if isinstance(outcome, Exception):
            raise outcome
        # Links in a captured response are relative to the page that shows them.
        return replace(outcome, url=self._page.url) if gate.document else outcome

    def _timeout(self) -> SourceError:
        waited = f"The browser waited {self._render.timeout:g}s for {self._awaited}."
        if refusal := self._gate.refusal:
            return SourceError(refusal.cause, f"{waited} {refusal.message}", refusal.advice)
        return SourceError(Cause.TIMEOUT, waited, "Check the keys under `render`, or raise its `timeout`.")

    async def _drive(self) -> None:
        try:
            await self._open()
            await self._explore()
            is_signed_in = await self._sign_in()
            self._awaited = "the page's scripts to let it be read"
            reply = await self._read()
            self._gate.end(reply if is_signed_in else replace(reply, status=401))
        except Exception as error:
            self._gate.end(error)

    async def _sign_in(self) -> bool:
        """Fill in the form if this is the login page. False if the site still wants a sign-in."""
        if not self._login:
            return True
        if typing := self._request.meta.get(meta.TYPING):
            self._awaited = "the sign-in"
            is_signed_in = await self._login.fill_in(typing)
        else:
            is_signed_in = not await self._is_signed_out()
        await self._login.keep_storage()
        return is_signed_in

    async def _is_signed_out(self) -> bool:
        if not self._login:
            return False
        selector = self._login.signed_out
        return await self._login.goes_to_login() or bool(selector and await self._document.matches(selector))

    async def _open(self) -> None:
        session = await self._page.context.new_cdp_session(self._page)
        await self._page.add_init_script(f"({_OBSERVER})({json.dumps(self._gate.stays_on_page)})")
        if self._login:
            await self._login.prepare()
        await self._gate.open(session)
        failure = (await session.send("Page.navigate", {"url": self._request.url})).get("errorText")
        if failure and failure != "net::ERR_ABORTED":  # that is the gate's doing
            raise SourceError(Cause.UNREADABLE, f"The browser could not open the page ({failure}).")

    async def _explore(self) -> None:
        render = self._render
        await self.settle(briefly=bool(render.wait_for))
        if render.wait_for:
            self._awaited = f"`{render.wait_for}` to match"
            while not (await self._is_error_page() or await self._document.matches(render.wait_for)):
                await asyncio.sleep(_POLL_SECONDS)
            await self.settle(briefly=True)
        if await self._is_error_page():
            return
        if render.click or render.scroll:
            self._awaited = "the clicking and scrolling to end"
            await self._gathering.run(self._gather_until)
        if render.capture:
            self._awaited = f"an Ajax response whose URL matches `{render.capture.pattern}`"
            await asyncio.Future()

    async def _is_error_page(self) -> bool:
        """A page that sets a cookie and reloads may have an error's status too, but it does not rest."""
        document = self._gate.document
        is_refusal = document is not None and (document.status >= 400 or await self._is_signed_out())
        return is_refusal and await self._is_at_rest()

    async def settle(self, briefly: bool = False, hastily: bool = False) -> None:
        """Wait until nothing loads or changes. Some pages never rest, so patience is limited."""
        patience = min(_BRIEF_SECONDS, self._patience) if briefly else self._patience
        since = time.monotonic()
        while not await self._is_at_rest(_HASTY_QUIET_SECONDS if hastily else _QUIET_SECONDS):
            if not self._gate.document:
                since = time.monotonic()
            elif time.monotonic() - since > patience:
                if not briefly:
                    self._gate.stop_waiting()
                    self._patience = min(_BRIEF_SECONDS, patience)
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _is_at_rest(self, seconds: float = _QUIET_SECONDS) -> bool:
        def is_network_quiet() -> bool:
            return self._gate.quiet_seconds() >= seconds

        return (
            is_network_quiet()
            and all((quiet or 0) >= seconds for quiet in await self._document.call_all("quietSeconds"))
            and is_network_quiet()
        )

    async def view(self) -> Reply:
        """The page as it is now, or as it is once it has been replaced."""
        while True:
            document = self._gate.document
            html = await self._document.html(in_view_order=self._render.scroll)
            if document and document is self._gate.document and html is not None:
                headers = {**document.headers, "content-type": "text/html; charset=utf-8"}
                body = html.encode(errors="replace")
                return replace(document, url=self._page.url, body=body, headers=headers, rendered=True)
            await asyncio.sleep(_POLL_SECONDS)
            await self.settle()

    async def _read(self) -> Reply:
        reply = await self._gathering.whole(await self.view())
        tried = await self._document.call(self._page.main_frame, "navigations")
        if refusal := self._gate.refusal:
            logger.warning("A rendered page may be incomplete. %s", refusal.message)
        if reply.cut_short and not isinstance(self._request.meta.get(meta.SOURCE), ListSource):
            logger.warning("A rendered page is incomplete. %s", reply.cut_short.message)
        return replace(
            reply, navigations=tuple(filter(None, map(web_url, tried or ()))), ajax=tuple(self._gate.ajax)
        )
