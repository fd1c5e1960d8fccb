"""Writes stored pages as rows of one file, or as a Markdown file each."""

import asyncio
import json
import re
import zipfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import yaml

from hotspider.pages.choice import PageChoice
from hotspider.pages.reading import with_title
from hotspider.storage.pages import Pages
from hotspider.storage.store import Document, Store
from hotspider.text.spreadsheet import cell_text, csv_lines, write_csv
from hotspider.trends.exporting import Format
from hotspider.trends.scope import ALL_TIME, Period

MAX_CELL = 32_767
"""Excel's limit, in UTF-16 units."""

_ABOUT = ("source", "url", "title", "published", "author", "first_seen", "changed_at", "fetched_at", "extra")
_COLUMNS = (*_ABOUT, "text", "markdown")
_LONGEST_NAME = 150  # bytes


@dataclass
class Exported:
    pages: int = 0
    cut: int = 0
    """How many had more text than a cell holds."""


async def chosen_pages(
    store: Store, choice: PageChoice, period: Period = ALL_TIME
) -> AsyncIterator[Document]:
    """Those that were new or changed in the period, and have not gone."""
    async for page in Pages(store).changed_between(period.since, period.until, choice.sources):
        if choice.has(page):
            # A page of an earlier release has no Markdown until its next visit.
            markdown = page.get("markdown") or page["text"]
            yield {"id": page["_id"], **{name: page.get(name) for name in _COLUMNS}, "markdown": markdown}


async def write_pages(
    stream: BinaryIO, pages: AsyncIterator[Document], form: Format, zone: tzinfo
) -> Exported:
    if form is Format.XLSX:
        return await _write_workbook(stream, pages, zone)
    done = Exported()
    if form is Format.CSV:
        write_csv(stream, _COLUMNS, [])
    async for page in pages:
        if form is Format.CSV:
            stream.write(csv_lines([[page[name] for name in _COLUMNS]]))
        else:
            line = json.dumps(page, ensure_ascii=False, default=cell_text).encode()
            stream.write(line + b"\n" if form is Format.JSONL else (b",\n" if done.pages else b"[") + line)
        done.pages += 1
    if form is Format.JSON:
        stream.write(b"]\n" if done.pages else b"[]\n")
    return done


async def write_folder(folder: Path, pages: AsyncIterator[Document]) -> Exported:
    """A page keeps its file's name from one export to the next."""
    done = Exported()
    async for page in pages:
        path = folder / _file_name(page)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_document(page))
        done.pages += 1
    return done


async def write_zip(stream: BinaryIO, pages: AsyncIterator[Document]) -> Exported:
    """The files of `write_folder`, in one."""
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        async for page in pages:
            await asyncio.to_thread(archive.writestr, _file_name(page), _document(page))
        return Exported(len(archive.filelist))


def _file_name(page: Document) -> str:
    """The site chooses the words, so only letters and digits are kept."""

    def safe(text: str) -> str:
        return re.sub(r"\W+", "-", text).encode()[:_LONGEST_NAME].decode(errors="ignore").strip("-")

    place = safe(unquote(page["url"]).split("/", 3)[-1].removesuffix(".html")) or "index"
    return f"{safe(page['source']) or 'pages'}/{place}-{page['id'][-10:]}.md"


def _document(page: Document) -> bytes:
    about = json.loads(json.dumps({name: page[name] for name in _ABOUT if page[name]}, default=cell_text))
    front = yaml.safe_dump(about, allow_unicode=True, sort_keys=False, width=10**6)
    return f"---\n{front}---\n\n{with_title(page['title'], page['markdown']).rstrip()}\n".encode()


async def _write_workbook(stream: BinaryIO, pages: AsyncIterator[Document], zone: tzinfo) -> Exported:
    from hotspider.reports.tables import ColumnKind, LinkCell
    from hotspider.reports.workbook import Sheet, open_workbook

    times, done = ("published", "first_seen", "changed_at", "fetched_at"), Exported()
    with open_workbook(stream, streamed=True) as book:
        columns = [
            (name, ColumnKind.TIME if name in times else ColumnKind.TEXT) for name in (*_COLUMNS, "cut")
        ]
        sheet = Sheet(book, "pages", columns, zone)
        async for page in pages:
            cells: dict[str, Any] = {
                name: page[name] if name in times else cell_text(page[name] or None) for name in _COLUMNS
            }
            cut = []
            for name in ("extra", "text", "markdown"):
                if len(units := cells[name].encode("utf-16-le")) > 2 * MAX_CELL:
                    cells[name] = units[: 2 * MAX_CELL].decode("utf-16-le", "ignore")
                    cut.append(name)
            cells["url"] = LinkCell(page["url"], page["url"])
            sheet.add([cell or None for cell in (*cells.values(), ", ".join(cut))])
            done.pages, done.cut = done.pages + 1, done.cut + bool(cut)
        sheet.finish()
    return done
