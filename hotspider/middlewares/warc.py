"""Archives a site's requests and responses as WARC files. A list's visit writes its own."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from hotspider import meta
from hotspider.archive.warc import FILES_IN_LIMIT, Records, prune
from hotspider.config.sites import SiteSource
from hotspider.errors import HotspiderError
from hotspider.items import utc_now
from hotspider.services import Component, Services

_FILE_SIZE = 10**9


@dataclass(frozen=True)
class _Archive:
    source: SiteSource
    file: BinaryIO
    records: Records


class WarcMiddleware(Component):
    """As in Heritrix, a file is named `.open` while it is written."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._open: _Archive | None = None
        crawler.signals.connect(self._close_file, signals.engine_stopped)

    def process_response(self, request: Request, response: Response) -> Response:
        source = request.meta.get(meta.SOURCE)
        if not (getattr(source, "warc", None) and isinstance(source, SiteSource)):
            return response
        # A render's own requests pass through here too; the DOM that it gives is nothing that a server sent.
        if not request.meta.get(meta.RENDER) and request.method == "GET":
            try:
                self._write(self._open or self._open_file(source), request, response)
            except OSError as error:
                raise HotspiderError(
                    f"The WARC archive cannot be written in {source.warc}: {error.strerror}."
                ) from None
        return response

    def _write(self, archive: _Archive, request: Request, response: Response) -> None:
        sent, received = _pairs(request.headers), _pairs(response.headers)
        archive.records.exchange(request, sent, request.url, response.status, received, response.body)
        limit = archive.source.warc_max_size
        if archive.file.tell() > (min(_FILE_SIZE, limit / FILES_IN_LIMIT) if limit else _FILE_SIZE):
            self._close_file()

    def _open_file(self, source: SiteSource) -> _Archive:
        assert source.warc
        folder = Services.of(self.crawler).options.output_path(source.warc)
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{source.name}-{utc_now():%Y%m%d%H%M%S}-{os.getpid()}-{uuid.uuid4().hex[:6]}.warc.gz"
        file = (folder / f"{name}.open").open("wb")
        self._open = _Archive(source, file, Records(file))
        self._open.records.introduce(name, source.name)
        return self._open

    def _close_file(self) -> None:
        archive, self._open = self._open, None
        if archive:
            archive.file.close()
            path = Path(archive.file.name)
            path.rename(path.with_suffix(""))
            if limit := archive.source.warc_max_size:
                prune(path.parent, archive.source.name, limit)


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    pairs = ((name.decode("latin-1"), value) for name, values in dict.items(headers) for value in values)
    return [(name, value.decode(errors="replace")) for name, value in pairs]
