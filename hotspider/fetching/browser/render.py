"""One render: open the page, wait, click and scroll as the config says, and read the result."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib.resources import files
from typing import Any

from parsel import css2xpath
from playwright.async_api import Error, Locator, Page
from scrapy import Request

from hotspider import meta
from hotspider.config.selectors import is_xpath
from hotspider.config.source import Render
from hotspider.errors import Cause, SourceError
from hotspider.fetching.browser.gate import Gate
from hotspider.fetching.browser.login import SignedInPage
from hotspider.messages import Reply
from hotspider.parsing.actions import ACTS, ADVICE, element_acts, is_sent_as_form
from hotspider.parsing.urls import web_url

logger = logging.getLogger(__name__)

MOST_DOM_CHARACTERS = 32 * 2**20
_QUIET_SECONDS = 0.25
_BRIEF_SECONDS = 2
_POLL_SECONDS = 0.05
_OBSERVER = files(__package__).joinpath("observer.js").read_text(encoding="utf-8")
_DESCRIBE = """nodes => nodes.map(node => node.closest("a, button") ?? node).map(node => [
    Object.fromEntries([...node.attributes].map(({name, value}) => [name, value])),
    node.textContent.trim().slice(0, 100),
    node instanceof HTMLAnchorElement && node.protocol.startsWith("http") ? node.href : location.href,
])"""


class PageRender:
    def __init__(self, request: Request, page: Page, gate: Gate) -> None:
        self._request, self._page, self._gate = request, page, gate
        self._render: Render = request.meta[meta.RENDER]
        self._awaited = "the page"
        self._patience = min(10, self._render.timeout / 3)
        self._login = SignedInPage(page, request, self._settle) if meta.SESSION in request.meta else None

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
            while not (reply := await self._read()):
                await self._settle()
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
        return await self._login.goes_to_login() or bool(selector and await self._matches(selector))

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
        await self._settle(briefly=bool(render.wait_for))
        if render.wait_for:
            self._awaited = f"`{render.wait_for}` to match"
            while not (await self._is_error_page() or await self._matches(render.wait_for)):
                await asyncio.sleep(_POLL_SECONDS)
            await self._settle(briefly=True)
        if await self._is_error_page():
            return
        if render.click:
            self._awaited = f"the clicks on `{render.click}` to end"
            await self._repeat(lambda: self._click(str(render.click)), render.max_clicks)
        if render.scroll:
            self._awaited = "the scrolling to end"
            await self._repeat(self._scroll, render.max_scrolls)
        if render.capture:
            self._awaited = f"an Ajax response whose URL matches `{render.capture.pattern}`"
            await asyncio.Future()

    async def _is_error_page(self) -> bool:
        """A page that sets a cookie and reloads may have an error's status too, but it does not rest."""
        document = self._gate.document
        is_refusal = document is not None and (document.status >= 400 or await self._is_signed_out())
        return is_refusal and await self._is_at_rest()

    async def _repeat(self, act: Callable[[], Awaitable[bool]], most: int) -> None:
        for _ in range(most):
            before = await self._observe("size")
            await self._observe("expectChange")
            if not await act():
                return
            await self._settle()
            if await self._observe("size") == before:
                return

    async def _click(self, selector: str) -> bool:
        buttons = self._locate(selector).filter(visible=True)
        for index, (attributes, text, url) in enumerate(await buttons.evaluate_all(_DESCRIBE)):
            guard = self._gate.guard
            if (
                guard
                and guard.applies_to(url)
                and (element_acts(attributes, text) or is_sent_as_form(attributes))
            ):
                message = f"`{selector}` matches a button that is not clicked: it {ACTS}."
                self._gate.refusal = SourceError(Cause.ADDRESS, message, ADVICE)
                continue
            # Unlike the mouse, an event reaches a button that lies under a cookie banner.
            await buttons.nth(index).dispatch_event("click")
            return True
        return False

    async def _scroll(self) -> bool:
        await self._observe("scroll")
        return True

    async def _settle(self, briefly: bool = False) -> None:
        """Wait until nothing loads or changes. Some pages never rest, so patience is limited."""
        patience = min(_BRIEF_SECONDS, self._patience) if briefly else self._patience
        since = time.monotonic()
        while not await self._is_at_rest():
            if not self._gate.document:
                since = time.monotonic()
            elif time.monotonic() - since > patience:
                if not briefly:
                    self._gate.stop_waiting()
                    self._patience = min(_BRIEF_SECONDS, patience)
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _is_at_rest(self) -> bool:
        def is_network_quiet() -> bool:
            return self._gate.quiet_seconds() >= _QUIET_SECONDS

        return (
            is_network_quiet()
            and (await self._observe("quietSeconds") or 0) >= _QUIET_SECONDS
            and is_network_quiet()
        )

    async def _matches(self, selector: str) -> bool:
        try:
            return bool(await self._locate(selector).count())
        except Error as error:
            if _is_due_to_navigation(error):
                return False
            raise

    def _locate(self, selector: str) -> Locator:
        """As XPath, so that CSS means what it does in `rows`, `:contains()` included."""
        return self._page.locator(f"xpath={selector if is_xpath(selector) else css2xpath(selector)}")

    async def _observe(self, method: str, argument: int | None = None) -> Any:
        """Call a method of observer.js. None if the page is being replaced."""
        try:
            return await self._page.evaluate(f"argument => window.__hotspider?.{method}(argument)", argument)
        except Error as error:
            if _is_due_to_navigation(error):
                return None
            raise

    async def _read(self) -> Reply | None:
        document = self._gate.document
        tried = await self._observe("navigations")
        html = await self._observe("html", MOST_DOM_CHARACTERS + 1)
        if not document or document is not self._gate.document or html is None:
            return None
        if len(html) > MOST_DOM_CHARACTERS:
            raise SourceError(Cause.TOO_LARGE, f"The rendered page is over {MOST_DOM_CHARACTERS >> 20} MB.")
        if refusal := self._gate.refusal:
            logger.warning("A rendered page may be incomplete. %s", refusal.message)
        return replace(
            document,
            body=html.encode(errors="replace"),
            headers={**document.headers, "content-type": "text/html; charset=utf-8"},
            rendered=True,
            navigations=tuple(filter(None, map(web_url, tried or ()))),
            ajax=tuple(self._gate.ajax),
        )


def _is_due_to_navigation(error: Error) -> bool:
    return "Execution context was destroyed" in error.message
