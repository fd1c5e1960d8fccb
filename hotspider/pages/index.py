"""The search index: a file of SQLite's FTS5 in the data folder, which ranks pages by BM25.

It is only a cache. Whoever searches brings it up to date from MongoDB first, so a crawl pays nothing for it.
"""

import asyncio
import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta

from hotspider.errors import HotspiderError
from hotspider.pages.terms import terms_of
from hotspider.storage.page_versions import PageVersions
from hotspider.storage.store import Document, Store

TITLE_WEIGHT, URL_WEIGHT = 40, 10
"""How many mentions in the text one in the title or the URL is worth."""

_FORMAT = 2
"""Raise it when the tables or the terms change."""
_BATCH = 500
_WRITES_UNDER_WAY = timedelta(seconds=10)
_TABLES = """
    pragma journal_mode = wal;
    create table if not exists state (one integer primary key, edition text, read_to text);
    create table if not exists pages (number integer primary key, id text unique, source, written, digest);
    create virtual table if not exists terms using fts5(title, url, text, tokenize = ascii);
"""


class IndexFault(HotspiderError):
    """The index's file cannot be used."""


class SearchIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        name = hashlib.sha256(f"{_FORMAT} {store.options.mongo_uri and store}".encode()).hexdigest()[:12]
        self.path = store.options.data_dir / "search" / f"{store.name}-{name}.sqlite3"

    async def catch_up(self, progress: Callable[[int], None] = lambda left: None) -> None:
        """It may be interrupted, and any number of processes may be at it."""
        versions = PageVersions(self._store)
        edition, now = await versions.edition(), await versions.now()
        read_to = await asyncio.to_thread(self._read_to, edition)
        since = read_to - _WRITES_UNDER_WAY if read_to and read_to <= now else None
        written = await versions.written_since(since)
        lacking = await asyncio.to_thread(self._lacking, written, is_all=not since)
        for start in range(0, len(lacking), _BATCH):
            progress(len(lacking) - start)
            await asyncio.to_thread(self._add, await versions.texts(lacking[start : start + _BATCH]), written)
        await asyncio.to_thread(self._note, edition, now)

    def best(self, conditions: Sequence[str], sources: Sequence[str] | None, limit: int) -> list[str]:
        """The ids of the pages that meet every condition, best first. It blocks."""
        of_sources = f"and source in ({', '.join('?' * len(sources))})" if sources is not None else ""
        ranked = f"""
            select terms.rowid as number, bm25(terms, {TITLE_WEIGHT}, {URL_WEIGHT}, 1) as score
            from terms {"cross join pages on pages.number = terms.rowid" if of_sources else ""}
            where terms match ? {of_sources} order by score, 1 limit ?
        """
        with self._open() as db:
            rows = db.execute(
                f"select id from ({ranked}) join pages using (number) order by score, number",
                [" AND ".join(conditions), *(sources or ()), limit],
            )
            return [page_id for (page_id,) in rows]

    def erase(self) -> None:
        for path in self.path.parent.glob(f"{self.path.name}*"):
            path.unlink(missing_ok=True)

    def _read_to(self, edition: str) -> datetime | None:
        with self._open() as db:
            db.executescript(_TABLES)
            row = db.execute("select read_to from state where edition = ?", [edition]).fetchone()
        return datetime.fromisoformat(row[0]) if row else None

    def _note(self, edition: str, read_to: datetime) -> None:
        with self._open() as db:
            db.execute("replace into state values (1, ?, ?)", [edition, read_to.isoformat()])

    def _lacking(self, written: dict[str, float], *, is_all: bool) -> list[str]:
        """Given all the pages that there are, it also drops the others."""
        with self._open() as db:
            if is_all:
                known = db.execute("select number, id from pages").fetchall()
                deleted = [[number] for number, page_id in known if page_id not in written]
                db.executemany("delete from terms where rowid = ?", deleted)
                db.executemany("delete from pages where number = ?", deleted)
            has = "select 1 from pages where id = ? and written = ?"
            return [version[0] for version in written.items() if not db.execute(has, version).fetchone()]

    def _add(self, pages: list[Document], written: dict[str, float]) -> None:
        with self._open() as db:
            db.execute("begin immediate")
            for page in pages:
                page_id, texts = page["_id"], [page["title"], page["url"], page["text"]]
                digest = zlib.crc32("\0".join(texts).encode())
                old = db.execute("select number, digest from pages where id = ?", [page_id]).fetchone()
                row = [old and old[0], page_id, page["source"], written[page_id], digest]
                number = db.execute("replace into pages values (?, ?, ?, ?, ?)", row).lastrowid
                if not old or old[1] != digest:
                    terms = [number, *map(terms_of, texts)]
                    db.execute("replace into terms (rowid, title, url, text) values (?, ?, ?, ?)", terms)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)  # pages may be from behind a login
            with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                db.execute("pragma synchronous = normal")
                db.execute(f"pragma mmap_size = {2**30}")
                yield db
        except (OSError, sqlite3.Error) as error:
            advice = "If it is damaged, delete it, and the next search makes it again."
            raise IndexFault(f"The search index {self.path} cannot be used: {error}. {advice}") from None
