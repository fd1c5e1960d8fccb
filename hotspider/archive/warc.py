"""What the WARC archives of lists and sites share: their records, their file names and their size."""

import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import Any

from scrapy import Request

from hotspider import __version__, meta
from hotspider.config.templates import mask
from hotspider.fetching.requests import secrets_of
from hotspider.messages import Reply
from hotspider.parsing.urls import host_of, origin_of

FILES_IN_LIMIT = 10
"""An archive is cut into about so many files, so that deleting the oldest loses little."""

Pairs = Iterable[tuple[str, str]]
_NOT_KEPT = {
    "authorization",
    "proxy-authorization",
    "cookie",
    "set-cookie",
    "transfer-encoding",
    "content-length",
}


class Records:
    """Writes records, each gzipped by itself as in Heritrix, and keeps a request's secrets out of them."""

    def __init__(self, file: Any) -> None:
        from warcio.warcwriter import WARCWriter

        self._writer = WARCWriter(file, gzip=True)

    def introduce(self, file_name: str, source: str) -> None:
        about = {"software": f"hotspider/{__version__}", "format": "WARC File Format 1.0", "isPartOf": source}
        self._writer.write_record(self._writer.create_warcinfo_record(file_name, about))

    def exchange(
        self, request: Request, sent: Pairs, url: str, status: int, received: Pairs, body: bytes
    ) -> None:
        from warcio.statusandheaders import StatusAndHeaders

        secrets = private_values(request)
        url, body = mask(url.partition("#")[0], secrets), masked_body(body, secrets)

        def head(pairs: Pairs) -> list[tuple[str, str]]:
            return [(name, mask(value, secrets)) for name, value in pairs if name.lower() not in _NOT_KEPT]

        line = f"{request.method} {url.removeprefix(origin_of(url))} HTTP/1.1"
        asked = StatusAndHeaders(line, [("Host", host_of(url)), *head(sent)], is_http_request=True)
        answered = StatusAndHeaders(
            f"{status} {responses.get(status, '')}",
            [*head(received), ("Content-Length", str(len(body)))],
            "HTTP/1.1",
        )
        self._writer.write_request_response_pair(
            self._record(url, "request", mask(request.body, secrets), http_headers=asked),
            self._record(url, "response", body, http_headers=answered),
        )

    def resource(self, request: Request, url: str, body: bytes) -> None:
        """A rendered page, which is nothing that a server sent."""
        secrets, kind = private_values(request), "text/html; charset=utf-8"
        record = self._record(mask(url, secrets), "resource", mask(body, secrets), warc_content_type=kind)
        self._writer.write_record(record)

    def metadata(self, uri: str, facts: Any) -> None:
        body = json.dumps(facts).encode()
        self._writer.write_record(self._record(uri, "metadata", body, warc_content_type="application/json"))

    def _record(self, url: str, kind: str, body: bytes, **more: Any) -> Any:
        return self._writer.create_warc_record(url, kind, payload=BytesIO(body), length=len(body), **more)


@dataclass(frozen=True)
class WarcRecord:
    kind: str
    date: datetime
    reply: Reply
    """Only the URL and the body, unless it is a `response` or a `resource`."""


def each_record(files: list[Path], on_damage: Callable[[Path], None]) -> Iterator[WarcRecord]:
    """A damaged file is read up to the damage."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    for path in files:
        try:
            with path.open("rb") as file:
                yield from map(_read, WARCIterator(file))
        except (ArchiveLoadFailed, OSError, EOFError, ValueError, AttributeError, zlib.error):
            on_damage(path)


def _read(record: Any) -> WarcRecord:
    about, body = record.rec_headers, record.raw_stream.read()
    if record.raw_stream.limit:  # warcio says nothing of a record that is cut short
        raise EOFError
    reply = Reply(url=about.get_header("WARC-Target-URI", ""), body=body)
    if record.rec_type == "response":
        headers = {name.lower(): value for name, value in record.http_headers.headers}
        reply = replace(reply, status=int(record.http_headers.get_statuscode()), headers=headers)
    elif record.rec_type == "resource":
        reply = replace(reply, headers={"content-type": record.content_type}, rendered=True)
    return WarcRecord(record.rec_type, datetime.fromisoformat(about.get_header("WARC-Date", "")), reply)


def private_values(request: Request) -> tuple[str, ...]:
    session = request.meta.get(meta.SESSION)
    return (*secrets_of(request), *(session.private_values() if session else ()))


def files_of(folder: Path, source: str) -> list[Path]:
    """Oldest first. The folder may hold other sources' files, and the user's own."""
    is_ours = re.compile(rf"{re.escape(source)}-(\d{{14}})(-\d+-[0-9a-f]{{6}})?\.warc\.gz").fullmatch
    found = []
    for path in folder.glob("*.warc.gz"):
        if name := is_ours(path.name):
            with suppress(FileNotFoundError):
                found.append((name[1], path.stat().st_mtime, path))  # two may begin in one second
    return [path for *_, path in sorted(found)]


def prune(folder: Path, source: str, limit: int) -> None:
    """Delete the oldest files until the rest fit. The newest always stays."""
    size = 0
    for index, path in enumerate(reversed(files_of(folder, source))):
        with suppress(FileNotFoundError):  # another worker was quicker
            size += path.stat().st_size
            if index and size > limit:
                path.unlink()


def masked_body(body: bytes, secrets: tuple[str, ...]) -> bytes:
    masked = mask(body, secrets)
    if masked == body or body.startswith(b"%PDF") or b"\0" in body[:1024]:  # not text
        return body
    try:  # a secret made of digits may be in a number, which `***` would make unreadable
        return json.dumps(mask(json.loads(body), secrets)).encode()
    except (ValueError, RecursionError):
        return masked
