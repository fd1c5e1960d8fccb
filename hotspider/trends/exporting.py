"""Writes stored snapshots to a file: whole, or only their rows about some subjects."""

import json
from collections.abc import AsyncIterator, Sequence
from datetime import tzinfo
from enum import StrEnum
from typing import Any, BinaryIO

from hotspider.items import Snapshot
from hotspider.storage.articles import Articles
from hotspider.storage.entries import entry_id
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store
from hotspider.storage.watches import CrawlResults
from hotspider.text.spreadsheet import csv_lines, write_csv
from hotspider.text.summaries import as_summary
from hotspider.trends.history_format import CSV_COLUMNS, as_line, as_rows
from hotspider.trends.scope import Period
from hotspider.trends.subjects import Subject, appearances


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    JSON = "json"
    XLSX = "xlsx"


async def snapshots_about(
    store: Store, subjects: Sequence[Subject], period: Period, sources: list[str] | None
) -> AsyncIterator[Snapshot]:
    """Oldest first. With subjects, just the rows that `compare` counts for any of them.

    A row with no summary of its own has its article's opening.
    """
    found = await appearances(store, subjects, period, sources) if subjects else []
    wanted = {(one.taken_at, one.entry) for own in found for one in own}
    with_articles = await CrawlResults(store).sources("pages")
    async for snapshot in Snapshots(store).between(period.since, period.until, sources):
        if subjects:
            rows = [
                one
                for one in snapshot.entries
                if (snapshot.taken_at, entry_id(one.source, one.key)) in wanted
            ]
            snapshot = Snapshot(snapshot.source, snapshot.taken_at, rows)
        if snapshot.source in with_articles:
            openings = await Articles(store).openings(snapshot.source, (one.key for one in snapshot.entries))
            for one in snapshot.entries:
                if one.key in openings and not as_summary(one.extra.get("summary"), one.title):
                    one.extra["summary"] = openings[one.key]
        if snapshot.entries or not subjects:
            yield snapshot


async def write_snapshots(
    stream: BinaryIO, snapshots: AsyncIterator[Snapshot], form: Format, zone: tzinfo
) -> int:
    """Returns how many there were."""
    if form is Format.XLSX:
        return await _write_workbook(stream, snapshots, zone)
    written = 0
    if form is Format.CSV:
        write_csv(stream, CSV_COLUMNS, [])
    async for snapshot in snapshots:
        if form is Format.CSV:
            stream.write(csv_lines(as_rows(snapshot, zone)))
        elif form is Format.JSON:
            stream.write((b",\n" if written else b"[") + as_line(snapshot))
        else:
            stream.write(as_line(snapshot) + b"\n")
        written += 1
    if form is Format.JSON:
        stream.write(b"]\n" if written else b"[]\n")
    return written


async def _write_workbook(stream: BinaryIO, snapshots: AsyncIterator[Snapshot], zone: tzinfo) -> int:
    from hotspider.reports.tables import ColumnKind, LinkCell
    from hotspider.reports.workbook import Sheet, open_workbook

    def typed(name: str, cell: Any) -> Any:
        if isinstance(cell, dict):
            return json.dumps(cell, ensure_ascii=False, default=str)
        return LinkCell(cell, cell) if name == "url" and cell else cell

    kinds = {
        "taken_at": ColumnKind.TIME,
        "published": ColumnKind.TIME,
        "rank": ColumnKind.COUNT,
        "heat": ColumnKind.NUMBER,
    }
    written = 0
    with open_workbook(stream, streamed=True) as book:
        sheet = Sheet(
            book, "snapshots", [(name, kinds.get(name, ColumnKind.TEXT)) for name in CSV_COLUMNS], zone
        )
        async for snapshot in snapshots:
            for row in as_rows(snapshot, zone):
                sheet.add(list(map(typed, CSV_COLUMNS, row)))
            written += 1
        sheet.finish()
        about = Sheet(book, "about", [("time zone", ColumnKind.TEXT)], zone)
        about.add([str(zone)])
        about.finish()
    return written
