"""Copies the whole database to a file while crawls run, and such a file into an empty database."""

import asyncio
import gzip
import logging
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import bson
from bson.errors import InvalidBSON
from bson.raw_bson import DEFAULT_RAW_BSON_OPTIONS
from pymongo.errors import OperationFailure

from hotspider.errors import HotspiderError
from hotspider.storage.compression import COLLECTION_OPTIONS, create_collection
from hotspider.storage.leases import Leases
from hotspider.storage.migrations import latest_format, migrate
from hotspider.storage.store import (
    CHOSEN,
    FORMAT,
    UNAUTHORIZED,
    Document,
    Repository,
    Store,
    StoreFailure,
)

logger = logging.getLogger(__name__)

Progress = Callable[[int], None]
"""Is told how many documents are left."""
# A standalone server cannot be read as of one moment. But crawls write their results before the progress
# that vouches for them, so a copy that reads the progress first is one that a crash could have left.
_FIRST = ["meta", "watches", "sources", "sites", "frontier", "pages", "snapshots"]
_STORIES = ["entries", "events"]
_LAST = ["alerts"]
# Leases belong to live processes, and `days` could be older than the history that is copied after it.
_COPIED = {"name": {"$nin": ["leases", "days"], "$not": {"$regex": r"^system\."}}}
_NO_DATA = {"meta", "robots"}
"""Even `doctor` writes to these."""
_QUERIES: dict[str, Document] = {"meta": {"_id": {"$nin": [FORMAT["_id"], CHOSEN["_id"]]}}}

_SIGNATURE = b"hotspider backup 1\n"


# The file of a backup: a signature and then BSON records, all in gzip, whose checksum guards the rest.
# The records are `{format}`, then for each collection `{name, options, indexes}` and any number of
# `{documents}`, and last `{total}`.


class BackupWriter:
    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream

    def write(self, record: Document) -> None:
        self._stream.write(bson.encode(record))


class Backups(Repository):
    def __init__(self, store: Store, progress: Progress) -> None:
        super().__init__(store)
        store.migrates = False  # so that a copy can be made before an upgrade
        self._progress, self._done, self._expected = progress, 0, 0

    async def write(self, stream: BinaryIO, stories_lease: str) -> int:
        """Returns the number of documents. Stories are not regrouped while they are being read."""
        self._expected = (await self.db.command("dbStats"))["objects"]
        known = [*_FIRST, *_STORIES, *_LAST]
        others = [name for name in await self.db.list_collection_names(filter=_COPIED) if name not in known]
        with backup_writer(stream) as file:
            file.write({"format": (await self.db.meta.find_one(FORMAT) or {})["version"]})
            await self._copy([*_FIRST, *others], file)
            async with AsyncExitStack() as stack:
                await self._wait_for(stories_lease, stack)
                await self._copy(_STORIES, file)
            await self._copy(_LAST, file)
            file.write({"total": self._done})
        return self._done

    async def _wait_for(self, lease: str, stack: AsyncExitStack) -> None:
        try:
            await stack.enter_async_context(Leases(self.store).wait_for(lease))
        except OperationFailure as error:
            if error.code != UNAUTHORIZED:
                raise
            logger.warning("This user may only read, so a story that changes now may be copied in part.")

    async def _copy(self, names: list[str], file: BackupWriter) -> None:
        for name in names:
            async for found in await self.db.list_collections(filter={"name": name}):
                is_view = found["type"] == "view"
                indexes = [] if is_view else await (await self.db[name].list_indexes()).to_list()
                file.write({"name": name, "options": found["options"], "indexes": indexes})
                if not is_view:
                    await self._copy_documents(name, file)

    async def _copy_documents(self, name: str, file: BackupWriter) -> None:
        # In order of insertion, so that a page that is read as visited is followed by its links.
        cursor = self.db[name].find_raw_batches(_QUERIES.get(name, {}), hint=[("$natural", 1)])
        async with cursor:
            async for batch in cursor:
                assert isinstance(batch, bytes)
                await asyncio.to_thread(file.write, {"documents": batch})
                self._done += len(_split(batch))
                self._progress(max(0, self._expected - self._done))


@dataclass(frozen=True)
class Restored:
    documents: int
    given_up: int
    """Alerts that were waiting for a channel, a download or a command."""


class Restores(Repository):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        store.is_restoring, store.migrates = True, False

    async def read(self, path: Path, progress: Progress, *, keep_waiting: bool) -> Restored:
        """Until it has ended, the database is marked, and every other command refuses it."""
        async with Leases(self.store).hold("restore", self.store.options.lease) as held:
            if not held:
                raise HotspiderError(
                    f"Another restore into {self.store} is running, or has just been killed. "
                    f"Try again in {self.store.options.lease:.0f} s."
                )
            await self._check_empty()
            version, total = await asyncio.to_thread(_verify, path)
            await self.db.meta.update_one(FORMAT, {"$set": {"restoring": True}})
            try:
                await self._clear()
                await self._fill(path, total, progress)
                given_up = 0 if keep_waiting else await self._give_up_waiting()
            except BaseException:
                with suppress(StoreFailure):  # then the mark stays
                    await self._clear()
                    await self.db.meta.update_one(FORMAT, {"$unset": {"restoring": ""}})
                raise
            await self.db.meta.replace_one(FORMAT, {"version": version})
            await self.db.days.drop()  # a server that was running has seen only a part of the history
        await migrate(self.store)
        return Restored(total, given_up)

    async def _collections(self) -> list[str]:
        return await self.db.list_collection_names(filter={**_COPIED, "type": {"$ne": "view"}})

    async def _check_empty(self) -> None:
        if await self.db.meta.find_one({**FORMAT, "restoring": True}):
            return  # it holds only what a killed restore has left
        for name in sorted({*await self._collections()} - _NO_DATA):
            if await self.db[name].find_one({}, ["_id"]):
                raise HotspiderError(
                    f"The database {self.store} is not empty: it has `{name}`. Nothing was changed. "
                    "Set MONGO_DATABASE to a new name, or HOTSPIDER_DATA_DIR to a new folder."
                )

    async def _clear(self) -> None:
        """The indexes stay, since a running server counts on those that it has made."""
        for name in await self._collections():
            await self.db[name].delete_many(_QUERIES.get(name, {}))

    async def _fill(self, path: Path, left: int, progress: Progress) -> None:
        records, name = read_records(path), ""
        while record := await asyncio.to_thread(next, records, None):
            progress(left)
            if "name" in record:
                name = record["name"]
                await create_collection(self.db, name, record["options"] or COLLECTION_OPTIONS.get(name, {}))
                if indexes := [index for index in record["indexes"] if index["name"] != "_id_"]:
                    await self.db.command("createIndexes", name, indexes=indexes)
            elif documents := _split(record.get("documents", b"")):
                await self.db[name].insert_many(documents)
                left -= len(documents)

    async def _give_up_waiting(self) -> int:
        """The original has most likely dealt with them since the backup."""
        count = await self.db.alerts.count_documents({"$or": [{"unsent": True}, {"task": "waiting"}]})
        await self.db.alerts.update_many({"unsent": True}, {"$set": {"unsent": False}})
        await self.db.alerts.update_many({"task": "waiting"}, {"$set": {"task": None}})
        return count


def _verify(path: Path) -> tuple[int, int]:
    """Reads the whole file, for the version of its data's format and its number of documents."""
    records = read_records(path)
    first, (last,) = next(records), deque(records, maxlen=1)
    if first["format"] > latest_format():
        raise HotspiderError(f"{path} was made by a later release. Upgrade hotspider to restore it.")
    return first["format"], last["total"]


def _split(batch: bytes) -> list[Any]:
    """Into documents that are not decoded, so that every value stays exactly as it is."""
    return bson.decode_all(batch, DEFAULT_RAW_BSON_OPTIONS)


@contextmanager
def backup_writer(stream: BinaryIO) -> Iterator[BackupWriter]:
    with gzip.GzipFile("", "wb", 1, stream) as packed:
        packed.write(_SIGNATURE)
        yield BackupWriter(packed)


def read_records(path: Path) -> Iterator[Document]:
    """Ends without an error only if the file is a whole backup."""
    foreign = HotspiderError(f"{path} was not made by `hotspider db backup`. Nothing was restored.")
    damaged = HotspiderError(f"{path} is cut short or damaged. Nothing was restored.")
    is_ours, record = False, {}
    try:
        with gzip.open(path) as stream:
            if not (is_ours := stream.read(len(_SIGNATURE)) == _SIGNATURE):
                raise foreign
            for record in bson.decode_file_iter(stream):  # type: ignore[call-overload]
                yield record
    except gzip.BadGzipFile:
        raise (damaged if is_ours else foreign) from None
    except (EOFError, zlib.error, InvalidBSON, ValueError):
        raise damaged from None
    except OSError as error:
        raise HotspiderError(f"Cannot read {path}: {error.strerror}.") from None
    if "total" not in record:
        raise damaged
