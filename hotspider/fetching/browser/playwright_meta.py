"""`meta={"playwright": True}`: scrapy-playwright as its docs describe it, in a browser of its own."""

import asyncio
import copy
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Page
from playwright.async_api import Response as PageResponse
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod
from scrapy_playwright.provider import PlaywrightBrowserProvider
from yarl import URL

from hotspider import meta
from hotspider.config.proxies import parse_proxy
from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.browser.chromium import STOPPING_SECONDS, launch
from hotspider.fetching.browser.gate import Paused, headers_for
from hotspider.fetching.requests import first_url, is_ours, secrets_of
from hotspider.messages import Reply
from hotspider.parsing.urls import is_own_host
from hotspider.services import Services

_INIT, _METHODS = "playwright_page_init_callback", "playwright_page_methods"

library_logger = logging.getLogger("scrapy-playwright")
library_logger.setLevel(logging.WARNING)  # below that it logs every request of every page


class StockBrowser:
    """It runs until the crawl ends, since the user's contexts and pages live in it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._handler: asyncio.Task[Any] | None = None
        self._secrets: set[str] = set()

    async def download(self, request: Request) -> Response:
        if not self._handler:
            self._handler = asyncio.create_task(_start_handler(self._crawler))
            library_logger.addFilter(self._hide_secrets)
        handler = await asyncio.shield(self._handler)
        self._secrets.update(secrets_of(request))
        # Shielded, since scrapy-playwright does not close the page of a download that is cancelled.
        download = (
            _SourcePage(request).download(handler) if is_ours(request) else handler.download_request(request)
        )
        response: Response = await asyncio.shield(download)
        return response

    async def close(self) -> None:
        if self._handler:
            with suppress(Exception):  # Playwright raises a bare Exception when its driver has died
                async with asyncio.timeout(STOPPING_SECONDS):
                    await (await self._handler).close()
            library_logger.removeFilter(self._hide_secrets)

    def _hide_secrets(self, record: logging.LogRecord) -> bool:
        if self._secrets:
            record.msg = mask(record.getMessage(), tuple(self._secrets))
            record.args = record.exc_info = None
        return True


async def _start_handler(crawler: Crawler) -> ScrapyPlaywrightDownloadHandler:
    """The handler starts on `engine_started`, which is past, so it gets a crawler with its own signals."""
    twin = copy.copy(crawler)
    twin.signals = SignalManager(twin)
    provider = partial(_Launcher, chosen=Services.of(crawler).options.chromium)
    twin.settings = Settings({"PLAYWRIGHT_BROWSER_PROVIDER": provider, **crawler.settings})
    handler = ScrapyPlaywrightDownloadHandler.from_crawler(twin)
    for _, result in await twin.signals.send_catch_log_async(signals.engine_started, dont_log=Exception):
        if isinstance(result, Exception):
            await handler.close()
            raise result
    return handler


class _Launcher(PlaywrightBrowserProvider):  # type: ignore[misc]
    """Launches the same Chromium as `render` does, unless the settings ask for another browser."""

    def __init__(self, config: Config, chosen: Path | None) -> None:
        super().__init__(config)
        self._chosen = chosen

    async def launch_browser(self) -> Any:
        if self.config.cdp_url or self.config.connect_url:
            return await super().launch_browser()
        return await launch(
            self.browser_type, self.browser_type.launch, self._chosen, self.config.launch_options
        )

    async def launch_persistent_context(self, context_kwargs: dict[str, Any]) -> Any:
        start = self.browser_type.launch_persistent_context
        return await launch(self.browser_type, start, self._chosen, context_kwargs)


def _through_proxy(request: Request) -> dict[str, Any]:
    """scrapy-playwright takes a proxy from a context, and not from `meta`."""
    source, server = request.meta.get(meta.SOURCE), request.meta.get("proxy")
    if not (source and source.proxy and server) or "playwright_context" in request.meta:
        return {}
    proxy, address = (
        {"server": server},
        URL(parse_proxy(source.template_context().render(source.proxy) or server)),
    )
    if address.user:
        proxy |= {"username": address.user, "password": address.password or ""}
    return {
        "playwright_context": f"{source.name} through {server}",
        "playwright_context_kwargs": {"proxy": proxy},
    }


class _SourcePage:
    """A request of a list or a site, to which one of the user's middlewares has added `playwright`."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._document: PageResponse | None = None
        self._data: bytes | None = None

    async def download(self, handler: Any) -> Response:
        request = self._request
        methods = request.meta.get(_METHODS) or ()
        methods = [
            *(methods.values() if isinstance(methods, Mapping) else methods),
            PageMethod(self._keep_data),
        ]
        sent = request.replace(
            meta=request.meta | {_INIT: self._prepare, _METHODS: methods} | _through_proxy(request)
        )
        # A 304 would leave the browser with nothing to show, and the proxy's password would go to the site.
        for name in ("If-None-Match", "If-Modified-Since", "Proxy-Authorization"):
            sent.headers.pop(name, None)
        try:
            response: Response = await handler.download_request(sent)
        except Error as error:
            reason = mask(error.message.partition("\n")[0], secrets_of(request))
            raise SourceError(Cause.BROWSER, f"The browser failed: {reason}") from None
        finally:
            request.meta.update(
                {key: value for key, value in sent.meta.items() if key not in (_INIT, _METHODS)}
            )
        response.request = request
        if self._data is not None:
            return response.replace(body=self._data)
        if isinstance(response, TextResponse) and "playwright_suggested_filename" not in sent.meta:
            response = response.replace(body=response.text.encode(errors="replace"), encoding="utf-8")
            request.meta[meta.RENDERED] = Reply(url=response.url, body=b"", rendered=True)
        return response

    async def _prepare(self, page: Page, _: Request) -> None:
        def on_response(response: PageResponse) -> None:
            if response.request.is_navigation_request() and response.frame is page.main_frame:
                self._document = response

        page.on("response", on_response)
        if secrets_of(self._request) or self._request.meta.get(meta.HEADERS):
            await self._keep_headers_on_host(page)
        if users_own := self._request.meta.get(_INIT):
            await load_object(users_own)(page, self._request)

    async def _keep_headers_on_host(self, page: Page) -> None:
        """scrapy-playwright repeats the headers on each navigation and redirect, so none may leave."""
        session, first = await page.context.new_cdp_session(page), self._request

        async def on_paused(paused: Paused) -> None:
            asked, answer = paused["request"], {"requestId": paused["requestId"]}
            takes_secrets_along = "redirectedRequestId" in paused or paused["resourceType"] == "Document"
            with suppress(Error):  # the page has moved on
                if takes_secrets_along and not is_own_host(asked["url"], first_url(first)):
                    await session.send("Fetch.failRequest", answer | {"errorReason": "AccessDenied"})
                else:
                    headers = [
                        {"name": name, "value": value} for name, value in headers_for(paused, first).items()
                    ]
                    await session.send("Fetch.continueRequest", answer | {"headers": headers})

        session.on("Fetch.requestPaused", on_paused)
        await session.send("Fetch.enable")

    async def _keep_data(self, _: Page) -> None:
        """Chromium wraps JSON, a feed or a sitemap in a page of its own, which no source can read."""
        document = self._document
        if document and document.ok and "html" not in document.headers.get("content-type", "html"):
            with suppress(Error):  # a download has no body here, and scrapy-playwright reads its file
                self._data = await document.body()
