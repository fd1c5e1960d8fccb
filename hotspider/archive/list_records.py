"""A list's WARC archive: the responses of each visit, then a metadata record that says what each was."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from scrapy import Request

from hotspider import meta
from hotspider.archive.warc import FILES_IN_LIMIT, Records, each_record, files_of, prune
from hotspider.config.lists import ListSource
from hotspider.config.templates import mask
from hotspider.errors import Notice
from hotspider.fetching.fetcher import Fetches
from hotspider.fetching.requests import secrets_of
from hotspider.items import utc_now
from hotspider.lists.requests import RequestRole
from hotspider.messages import Reply
from hotspider.storage.sources import SourceState

_VISIT = "urn:hotspider:visit"


@dataclass(frozen=True)
class ArchivedVisit:
    taken_at: datetime
    """The time of its snapshot, or of its failure."""
    read_at: datetime
    """When its first page came, from which "2 hours ago" counts."""
    replies: list[tuple[RequestRole, str, Reply]]
    """Each with the URL that was asked for."""


class Recorder:
    """Fetches for a visit and keeps what it is given, after redirects, signing in and any middleware."""

    def __init__(self, source: ListSource, folder: Path, fetcher: Fetches) -> None:
        self._source, self._folder, self._fetcher = source, folder, fetcher
        self._buffer = BytesIO()
        self._records = Records(self._buffer)
        self._replies: list[dict[str, Any]] = []
        self._read_at: datetime | None = None

    async def fetch(self, request: Request) -> Reply:
        reply = await self._fetcher.fetch(request)
        if step := request.meta.get(meta.STEP):
            self._read_at = self._read_at or utc_now()
            self._add(request, reply, *step)
        return reply

    def finish(self, state: SourceState) -> SourceState:
        """Write the visit that led to this state. A full disk must not cost the snapshot."""
        try:
            if self._read_at and state.last_attempt:
                self._write(state.last_attempt, self._read_at)
        except OSError as error:
            message = f"The WARC archive cannot be written in {self._folder}: {error.strerror}."
            notice = Notice(message, "Until that is mended, `reparse` cannot read these visits.")
            return replace(state, warnings=[*(one for one in state.warnings if one != notice), notice])
        return state

    def _write(self, taken_at: datetime, read_at: datetime) -> None:
        """Whole or not at all."""
        times = {"taken_at": taken_at.isoformat(), "read_at": read_at.isoformat()}
        self._records.metadata(_VISIT, {**times, "replies": self._replies})
        self._folder.mkdir(parents=True, exist_ok=True)
        path, start = self._file(taken_at), BytesIO()
        with path.open("ab", buffering=0) as file:
            if not (size := file.tell()):
                Records(start).introduce(path.name, self._source.name)
            unwritten = memoryview(start.getvalue() + self._buffer.getvalue())
            try:
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
            except OSError:
                file.truncate(size)
                raise
        if limit := self._source.warc_max_size:
            prune(self._folder, self._source.name, limit)

    def _add(self, request: Request, reply: Reply, step: RequestRole, url: str) -> None:
        if reply.rendered:
            self._records.resource(request, reply.url, reply.body)
        else:
            headers = request.meta.get(meta.HEADERS, {}).items()
            sent = [(name, value) for name, value in headers if name.lower() == "content-type"]
            received = [
                (name, value) for name, values in reply.headers.items() for value in values.split("\n")
            ]
            self._records.exchange(request, sent, reply.url, reply.status, received, reply.body)
        self._replies.append({"step": step, "url": mask(url, secrets_of(request)), "status": reply.status})

    def _file(self, now: datetime) -> Path:
        """A day has a file of its own, so that damage to one loses no more than that."""
        name, limit = self._source.name, self._source.warc_max_size
        for newest in files_of(self._folder, name)[-1:]:
            is_todays = newest.name.startswith(f"{name}-{now:%Y%m%d}")
            if is_todays and (not limit or newest.stat().st_size < limit / FILES_IN_LIMIT):
                return newest
        return self._folder / f"{name}-{now:%Y%m%d%H%M%S}.warc.gz"


def archived_visits(files: list[Path], on_damage: Callable[[Path], None]) -> Iterator[ArchivedVisit]:
    replies: list[Reply] = []
    for record in each_record(files, on_damage):
        if record.kind == "warcinfo":  # the file before may have ended in half a visit
            replies = []
        elif record.kind in ("response", "resource"):
            replies.append(record.reply)
        elif record.reply.url == _VISIT:
            yield _visit(json.loads(record.reply.body), replies)
            replies = []


def _visit(facts: dict[str, Any], replies: list[Reply]) -> ArchivedVisit:
    described = zip(facts["replies"], replies[-len(facts["replies"]) :], strict=True)
    return ArchivedVisit(
        datetime.fromisoformat(facts["taken_at"]),
        datetime.fromisoformat(facts["read_at"]),
        [
            (RequestRole(one["step"]), one["url"], replace(reply, status=one["status"]))
            for one, reply in described
        ],
    )
