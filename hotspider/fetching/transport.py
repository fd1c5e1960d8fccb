"""The download handler: Scrapy's aiohttp handler with the address guard, or the browser when asked for."""

import asyncio
import re
import ssl
import string
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NoReturn, cast
from urllib.parse import quote

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler, _ClientResponse
from scrapy.crawler import Crawler
from scrapy.exceptions import ResponseDataLossError
from scrapy.http import Headers, Response
from yarl import URL

from hotspider import meta
from hotspider.config.templates import mask
from hotspider.errors import Cause
from hotspider.fetching.bodies import CODINGS, check_ending, inflated, watch_for_reset
from hotspider.fetching.failures import FetchRefused, TimedOut, TooLarge, describe
from hotspider.fetching.guard import public_socket
from hotspider.fetching.proxies import ProxyFaults, is_socks, named_host, proxy_of, tunnel_connector
from hotspider.fetching.requests import first_url, secrets_of
from hotspider.services import Services

if TYPE_CHECKING:
    from hotspider.fetching.browser.handler import BrowserHandler

_MAX_HEADER = 65_536
_ANY_FILE = re.compile(r"(?:application|binary)/(?:octet-stream|(?:x-|force-)?download|x-pdf|unknown)")
_PDF_START = b"%PDF-"


class _Watched(_ClientResponse):
    must_be_pdf = False

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        self.ending = watch_for_reset(connection)
        return await super().start(connection)


class Transport(AiohttpDownloadHandler):
    lazy = True
    experimental = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._fail_on_dataloss_warned = True  # Scrapy's warning would show the URL with its secrets
        self._hosts = Services.of(crawler).hosts
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        # We inflate a piece at a time and refuse a cut stream, which Scrapy's middleware accepts.
        self._inflates = crawler.settings.getbool("COMPRESSION_ENABLED")
        self._sessions: dict[tuple[bool, str | None], aiohttp.ClientSession] = {}
        self._ssl_context = with_system_roots(
            self._ssl_context, crawler.settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]
        )

    async def download_request(self, request: Request) -> Response:
        keys = request.meta
        if keys.get(meta.RENDER):
            return await self.browser.render(request)
        if keys.get("playwright") and _suits_playwright(request):
            return await self.browser.download_with_playwright(request)
        timeout = keys.get("download_timeout", self._timeout)
        try:
            async with asyncio.timeout(timeout or None):
                return await super().download_request(request)
        except TimeoutError:
            raise TimedOut(named_host(request), timeout) from None
        except (aiohttp.ClientError, ResponseDataLossError, ValueError) as error:
            cause = error.__cause__ if isinstance(error, ResponseDataLossError) else error
            kind, message = describe(cause or error, named_host(request))
            raise kind(Cause.NETWORK, mask(message, secrets_of(request))) from None

    @cached_property
    def browser(self) -> "BrowserHandler":
        from hotspider.fetching.browser.handler import BrowserHandler

        return BrowserHandler(self.crawler)

    async def close(self) -> None:
        for session in (self._session, *self._sessions.values()):
            await session.close()
        if "browser" in vars(self):
            await self.browser.close()

    @asynccontextmanager
    async def _make_request(self, request: Request, timeout: float) -> AsyncIterator[_ClientResponse]:
        public_only = bool(request.meta.get(meta.PUBLIC_ONLY))
        headers = [
            (name.decode(), value.decode())
            for name, values in dict.items(request.headers)
            for value in values
            if name != b"Proxy-Authorization"
        ]
        if part := request.meta.get(meta.SAVE_TO):  # only now, so that a retry goes on from the last byte
            own = part.request_headers()
            headers = [*(header for header in headers if header[0].title() not in own), *own.items()]
        proxy = proxy_of(request, self._proxy_auth_encoding)
        tunnel = proxy if public_only or is_socks(proxy) else None
        session = self._session_for(public_only, tunnel)
        # What we never retry gets aiohttp's own retry, in case a kept-alive connection just closed.
        middlewares = () if request.meta.get("dont_retry") else (_send_once,)
        url = URL(request.url, encoded=True)
        answer: Any
        async with session.request(
            request.method,
            url.with_user(None) if b"Authorization" in request.headers else url,  # aiohttp refuses both
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            middlewares=(*middlewares, ProxyFaults(proxy, bool(tunnel))) if proxy else middlewares,
            proxy=None if tunnel else proxy,
        ) as answer:
            yield answer
            check_ending(answer, answer.ending)
        if session.closed:  # closing it ends a body of unstated length as if that were whole
            raise aiohttp.ClientConnectionError("the crawl stopped")

    async def _read_response(self, response: _ClientResponse, request: Request) -> Response:
        succeeded = 200 <= response.status < 300
        if succeeded and (accepts := request.meta.get(meta.ACCEPTS)):
            media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
            if not accepts(media_type):
                if not (_ANY_FILE.fullmatch(media_type) and accepts("application/pdf")):
                    raise FetchRefused(Cause.WRONG_TYPE, f"The type {media_type or '(none)'} is not wanted.")
                cast(_Watched, response).must_be_pdf = request.method != "HEAD"
        if meta.SAVE_TO not in request.meta:
            return await super()._read_response(response, request)
        if succeeded:
            await self._save(response, request)
        return Response(request.url, status=response.status, headers=self._extract_headers(response))

    async def _save(self, response: _ClientResponse, request: Request) -> None:
        self._hosts.end_turn(request)  # an hour's download must not keep the host's lists waiting
        limit = request.meta.get("download_maxsize", self._default_maxsize)
        if limit and (response.content_length or 0) > limit:
            raise TooLarge(limit)
        part = request.meta[meta.SAVE_TO]
        with part.open(response.status, response.headers) as file:
            size = file.tell()
            async for chunk in self._iter_body_chunks(response):
                if limit and (size := size + len(chunk)) > limit:
                    raise TooLarge(limit)
                await asyncio.to_thread(part.write, file, chunk)

    def _iter_body_chunks(self, response: _ClientResponse) -> AsyncIterator[bytes]:  # type: ignore[override]
        coding = response.headers.get("Content-Encoding", "").lower()
        is_packed = self._inflates and coding in CODINGS
        chunks = inflated(response, coding) if is_packed else response.content.iter_any()
        return _only_pdf(chunks) if cast(_Watched, response).must_be_pdf else chunks

    def _extract_headers(self, response: _ClientResponse) -> Headers:  # type: ignore[override]
        headers = Headers(response.raw_headers)
        if self._inflates:
            headers.pop(b"Content-Encoding", None)
        if response.status == 304:  # it may state the length of the body that it does not send
            headers.pop(b"Content-Length", None)
        if response.status >= 300 and (locations := headers.getlist(b"Location")):
            # As browsers do: its bytes need not be UTF-8, and go back as they came.
            headers[b"Location"] = quote(locations[0], safe=string.printable)
        return headers

    @staticmethod
    def _cancel_maxsize(size: int, limit: int, request: Request, *, expected: bool) -> NoReturn:
        raise TooLarge(limit)

    def _session_for(self, public_only: bool, tunnel: str | None) -> aiohttp.ClientSession:
        if (public_only, tunnel) not in self._sessions:
            connector = (partial(tunnel_connector, tunnel, public_only) if tunnel else aiohttp.TCPConnector)(
                limit=0,
                ssl=self._ssl_context,
                local_addr=self._bind_address,
                socket_factory=public_socket if public_only else None,
                # Racing connections would swallow the guard's error.
                happy_eyeballs_delay=None if public_only else 0.25,
            )
            self._sessions[public_only, tunnel] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                skip_auto_headers=() if self._inflates else ["Accept-Encoding"],
                response_class=_Watched,
                max_line_size=_MAX_HEADER,
                max_field_size=_MAX_HEADER,
            )
        return self._sessions[public_only, tunnel]


async def _only_pdf(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Many servers call every download a stream of bytes. One that is no PDF is left at once."""
    start = b""
    while len(start) < len(_PDF_START) and (chunk := await anext(chunks, None)) is not None:
        start += chunk
    if not start.startswith(_PDF_START):
        raise FetchRefused(Cause.WRONG_TYPE, "The file is of no stated type, and is not a PDF.")
    yield start
    async for chunk in chunks:
        yield chunk


def _suits_playwright(request: Request) -> bool:
    """A middleware may set `playwright` on every request, but not every request is for a page."""
    # That browser connects by itself, where the address guard cannot see it.
    if any(map(request.meta.get, (meta.PUBLIC_ONLY, meta.SUBRESOURCE, meta.SAVE_TO, meta.HEAD_FIRST))):
        return False
    return not first_url(request).endswith("/robots.txt")


async def _send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """After these errors aiohttp would send the request again at once, whatever the host's pace."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise aiohttp.ClientConnectionError("it closed the connection without an answer") from None


def with_system_roots(context: ssl.SSLContext, ciphers: str | None) -> ssl.SSLContext:
    """Scrapy's context, or one like it that asks the system. python.org's Python on macOS has no roots."""
    # On Linux OpenSSL's roots are the system's, and truststore would read them again for each connection.
    paths = ssl.get_default_verify_paths()
    if context.verify_mode == ssl.CERT_NONE or (sys.platform == "linux" and (paths.cafile or paths.capath)):
        return context

    import truststore

    system = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    system.load_default_certs()  # SSL_CERT_FILE still adds to them
    system.minimum_version, system.maximum_version = context.minimum_version, context.maximum_version
    if ciphers:
        system.set_ciphers(ciphers)
    return system
