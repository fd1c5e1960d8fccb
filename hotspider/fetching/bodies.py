"""A response's body, a piece at a time. aiohttp alone takes one that was cut short for a whole one."""

import asyncio
import sys
import zlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

import aiohttp

CODINGS = frozenset({"gzip", "x-gzip", "deflate", "br", "zstd"})

_PIECE = 256 * 1024
_WINDOW = 16 * 1024  # each stream that ends copies the rest of its input


class CutBody(aiohttp.ClientPayloadError):
    """In words for the user."""


def watch_for_reset(connection: aiohttp.connector.Connection) -> "asyncio.Future[None] | None":
    """A future that fails if the connection ends other than by a clean close."""
    closed = None if connection.protocol is None else connection.protocol.closed
    if closed:
        closed.remove_done_callback(_notice)  # a connection serves many requests
        closed.add_done_callback(_notice)
    return closed


def _notice(closed: "asyncio.Future[None]") -> None:
    """Or asyncio would log an error that nobody asked for."""
    if not closed.cancelled():
        closed.exception()


def check_ending(response: aiohttp.ClientResponse, closed: "asyncio.Future[None] | None") -> None:
    """A body of unstated length ends where its connection does, so a reset may have cut it anywhere."""
    was_reset = closed and closed.done() and not closed.cancelled() and closed.exception()
    if was_reset and not ("Content-Length" in response.headers or "Transfer-Encoding" in response.headers):
        raise CutBody("the connection was reset before the end of the answer")


async def inflated(response: aiohttp.ClientResponse, coding: str) -> AsyncIterator[bytes]:
    """No piece is large, so a bomb meets the size limit long before it fills the memory."""
    inflater = _Inflater(coding)
    try:
        async for chunk in response.content.iter_any():
            for start in range(0, len(chunk), _WINDOW):
                for piece in inflater.feed(chunk[start : start + _WINDOW]):
                    yield piece
        if not inflater.is_whole:
            raise CutBody("its compressed answer was cut short")
    except CutBody:
        if response.status < 300:  # the body of a redirect or an error does not matter
            raise


class _Inflater:
    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._stream: Any = None
        self._has_ended = False
        self.is_whole = True

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            yield from filter(None, self._brotli(data) if self._coding == "br" else self._members(data))
        except Exception:  # each library has an error of its own
            if not self._has_ended:
                raise CutBody(f"its answer is not the {self._coding} that it is said to be") from None
            self._stream, self.is_whole = None, True  # junk after the end, which browsers pass over too

    def _brotli(self, data: bytes) -> Iterator[bytes]:
        import brotli  # type: ignore[import-untyped]

        self._stream = self._stream or brotli.Decompressor()
        while piece := self._stream.process(data, output_buffer_limit=_PIECE):
            yield piece
            data = b""
        self._has_ended = self.is_whole = self._stream.is_finished()

    def _members(self, data: bytes) -> Iterator[bytes]:
        """Several streams may follow each other."""
        while self._stream or (data.strip(b"\0\r\n") if self._has_ended else data):
            stream = self._stream = self._stream or self._new_stream(data)
            piece = stream.decompress(data, _PIECE)
            yield piece
            self.is_whole = stream.eof
            if stream.eof:
                data, self._stream, self._has_ended = stream.unused_data, None, True
            elif not (data := getattr(stream, "unconsumed_tail", b"")) and len(piece) < _PIECE:
                return

    def _new_stream(self, start: bytes) -> Any:
        if self._coding == "zstd":
            if sys.version_info >= (3, 14):
                from compression import zstd
            else:
                from backports import zstd
            return zstd.ZstdDecompressor()
        is_raw = self._coding == "deflate" and start[0] & 0xF != 8  # some servers leave out zlib's header
        return zlib.decompressobj(-zlib.MAX_WBITS if is_raw else zlib.MAX_WBITS | 32)
