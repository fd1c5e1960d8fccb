"""The download handler: HTTP under size and time limits, or the browser when a call asks for it."""

import asyncio
import string
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Self
from urllib.parse import quote

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from hotspider.config.templates import mask
from hotspider.errors import Cause, SourceError
from hotspider.fetching.addresses import public_socket
from hotspider.fetching.requests import CallRequest, call_of
from hotspider.messages import Call
from hotspider.parsing.urls import host_of

if TYPE_CHECKING:
    from hotspider.fetching.browser.handler import BrowserHandler

_MAX_HEADER = 65_536


class Transport:
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._verify = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._browser: BrowserHandler | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        call = call_of(request)
        if call.render:
            return await self._browser_handler().download_request(request)
        timeout = call.timeout or (call.source.timeout if call.source else self._timeout)
        self._crawler.stats.inc_value("downloader/request_count")
        try:
            async with asyncio.timeout(timeout):
                return await self._exchange(request, call)
        except TimeoutError:
            message = f"{host_of(request.url)} did not finish answering within {timeout:g} s."
            raise SourceError(Cause.TIMEOUT, message, "If it is only slow, raise `timeout`.") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise SourceError(
                Cause.NETWORK, mask(_describe(error, host_of(request.url)), call.secrets)
            ) from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
        if self._browser:
            await self._browser.close()

    async def _exchange(self, request: Request, call: Call) -> Response:
        headers = {name.decode(): values[-1].decode() for name, values in dict.items(request.headers)}
        credentials = headers.pop("Proxy-Authorization", None)
        # Behind a proxy the guard could not see the address that is really connected to.
        proxy = None if call.public_only else request.meta.get("proxy")
        if proxy and credentials and request.url.startswith("http:"):
            headers["Proxy-Authorization"] = credentials
        session = self._session(call.public_only)
        async with session.request(
            request.method,
            URL(request.url, encoded=True),
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            # What we never retry gets aiohttp's own retry, in case a kept-alive connection just closed.
            middlewares=() if call.subresource or request.meta.get("dont_retry") else (_send_once,),
            proxy=proxy,
            proxy_headers={"Proxy-Authorization": credentials} if proxy and credentials else None,
        ) as answer:
            body = await self._body(request, call, answer)
        if session.closed:  # closing it ends a body of unstated length as if that were whole
            raise aiohttp.ClientConnectionError("the crawl stopped")
        self._crawler.stats.inc_value(f"downloader/response_status_count/{answer.status}")
        self._crawler.stats.inc_value("downloader/response_bytes", len(body))
        received = Headers(answer.raw_headers)
        received.pop(b"Content-Encoding", None)
        if answer.status >= 300 and (locations := received.getlist(b"Location")):
            # As browsers do: its bytes need not be UTF-8, and go back as they came.
            received[b"Location"] = quote(locations[0], safe=string.printable)
        kind = Response if isinstance(request, CallRequest) else responsetypes.from_args(received, body=body)
        return kind(request.url, status=answer.status, headers=received, body=body)

    async def _body(self, request: Request, call: Call, answer: aiohttp.ClientResponse) -> bytes:
        succeeded = 200 <= answer.status < 300
        if succeeded and call.accepts:
            media_type = answer.headers.get("Content-Type", "").partition(";")[0].strip().lower()
            if not call.accepts(media_type):
                raise SourceError(Cause.WRONG_TYPE, f"The type {media_type or '(none)'} is not wanted.")
        if not (succeeded and call.save_to):
            limit = self._max_size if call.save_to else call.max_size or self._max_size
            return b"".join([chunk async for chunk in _chunks(answer, limit)])
        if turn := request.meta.get("turn"):
            turn.end()  # an hour's download must not keep the host's lists waiting
        with call.save_to.open("wb") as file:
            async for chunk in _chunks(answer, call.max_size or self._max_size):
                await asyncio.to_thread(file.write, chunk)
        return b""

    def _session(self, public_only: bool) -> aiohttp.ClientSession:
        if public_only not in self._sessions:
            connector = aiohttp.TCPConnector(
                limit=0,
                ssl=self._verify,
                socket_factory=public_socket if public_only else None,
                # Racing connections would swallow the guard's error.
                happy_eyeballs_delay=None if public_only else 0.25,
            )
            self._sessions[public_only] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                max_line_size=_MAX_HEADER,
                max_field_size=_MAX_HEADER,
            )
        return self._sessions[public_only]

    def _browser_handler(self) -> "BrowserHandler":
        if not self._browser:
            from hotspider.fetching.browser.handler import BrowserHandler

            self._browser = BrowserHandler(self._crawler)
        return self._browser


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


async def _chunks(answer: aiohttp.ClientResponse, limit: int) -> AsyncIterator[bytes]:
    """The decompressed body. aiohttp inflates a piece at a time, so a bomb stops at the limit too."""
    size = 0
    if limit and (answer.content_length or 0) > limit and answer.status != 304:
        raise _too_large(limit)
    async for chunk in answer.content.iter_any():
        size += len(chunk)
        if limit and max(size, answer.content.total_raw_bytes) > limit:
            raise _too_large(limit)
        yield chunk


def _too_large(limit: int) -> SourceError:
    return SourceError(Cause.TOO_LARGE, f"The response is larger than the limit of {limit / 2**20:.3g} MB.")


def _describe(error: Exception, host: str) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return f"The name {host} was not found. Check the URL and your connection."
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
        return f"The TLS certificate of {host} is not valid: {reason}."
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"Could not connect to {host}: {error.strerror or error.os_error}."
    reason = getattr(error, "message", None) or str(error) or type(error).__name__
    return f"The exchange with {host} failed: {' '.join(str(reason).split())[:200]}."
