"""Archives a site's requests and responses as WARC files."""

import os
import uuid
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from hotspider import __version__, meta
from hotspider.config.templates import mask
from hotspider.errors import HotspiderError
from hotspider.fetching.requests import secrets_of
from hotspider.items import utc_now
from hotspider.parsing.urls import host_of, origin_of
from hotspider.services import Component, Services

_FILE_SIZE = 10**9
_PRIVATE_HEADERS = ("Authorization", "Proxy-Authorization", "Cookie")


class WarcMiddleware(Component):
    """As in Heritrix, each record is gzipped by itself, and a file is named `.open` while it is written."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._file: BinaryIO | None = None
        self._writer: Any = None
        crawler.signals.connect(self._close_file, signals.engine_stopped)

    def process_response(self, request: Request, response: Response) -> Response:
        source = request.meta.get(meta.SOURCE)
        folder = getattr(source, "warc", None)
        # A render's own requests pass through here too; the DOM that it gives is nothing that a server sent.
        if folder and source and not request.meta.get(meta.RENDER) and request.method == "GET":
            try:
                if not self._file:
                    self._open_file(folder, source.name)
                self._write(request, response)
            except OSError as error:
                raise HotspiderError(
                    f"The WARC archive cannot be written in {folder}: {error.strerror}."
                ) from None
        return response

    def _write(self, request: Request, response: Response) -> None:
        from warcio.statusandheaders import StatusAndHeaders

        secrets, url = secrets_of(request), request.url.partition("#")[0]
        sent = [(name, mask(value, secrets)) for name, value in _pairs(request.headers, _PRIVATE_HEADERS)]
        asked = f"GET {url.removeprefix(origin_of(url))} HTTP/1.1"
        request_head = StatusAndHeaders(asked, [("Host", host_of(url)), *sent], is_http_request=True)
        received = _pairs(response.headers, ("Transfer-Encoding", "Content-Length"))
        received.append(("Content-Length", str(len(response.body))))
        response_head = StatusAndHeaders(
            f"{response.status} {responses.get(response.status, '')}", received, "HTTP/1.1"
        )
        self._writer.write_request_response_pair(
            self._writer.create_warc_record(url, "request", http_headers=request_head),
            self._writer.create_warc_record(
                url,
                "response",
                payload=BytesIO(response.body),
                length=len(response.body),
                http_headers=response_head,
            ),
        )
        if self._file and self._file.tell() > _FILE_SIZE:
            self._close_file()

    def _open_file(self, folder: Path, source: str) -> None:
        from warcio.warcwriter import WARCWriter

        folder = Services.of(self.crawler).options.output_path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{source}-{utc_now():%Y%m%d%H%M%S}-{os.getpid()}-{uuid.uuid4().hex[:6]}.warc.gz"
        self._file = (folder / f"{name}.open").open("wb")
        self._writer = WARCWriter(self._file, gzip=True)
        about = {"software": f"hotspider/{__version__}", "format": "WARC File Format 1.0", "isPartOf": source}
        self._writer.write_record(self._writer.create_warcinfo_record(name, about))

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
            path = Path(self._file.name)
            path.rename(path.with_suffix(""))
            self._file = None


def _pairs(headers: Headers, without: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = ((name.decode("latin-1"), value) for name, values in dict.items(headers) for value in values)
    return [(name, value.decode(errors="replace")) for name, value in pairs if name not in without]
