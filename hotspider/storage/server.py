"""Questions about the server itself, and how much it holds."""

from contextlib import suppress

from hotspider.errors import Notice
from hotspider.storage.compression import COLLECTION_OPTIONS
from hotspider.storage.store import Repository, StoreFailure

OLDEST_SERIES = 6
LITTLE_SPACE = 200_000_000
"""Bytes. MongoDB takes 100 MB at a time for its journal, and stops when it cannot."""

_COLLECTIONS = ("snapshots", "entries", "events", "pages", "alerts")


class Server(Repository):
    async def version(self) -> str:
        return str((await self.db.command("buildInfo"))["version"])

    async def disk_notice(self) -> Notice | None:
        """If its disk is nearly full. A hosted server may not say."""
        stats = await self.db.command("dbStats")
        size = stats.get("fsTotalSize")
        if not size or (free := size - stats["fsUsedSize"]) >= LITTLE_SPACE:
            return None
        return Notice(
            f"MongoDB's disk has only {free / 1e6:.0f} MB free.", "Make room, or nothing more can be stored."
        )

    async def compact_history(self) -> None:
        """Give back the room that much rewriting has left in the files. A user's own server is left alone."""
        for name in () if self.store.options.mongo_uri else COLLECTION_OPTIONS:
            with suppress(StoreFailure):  # it takes too long, or the user has named an older mongod
                await self.db.command("compact", name, freeSpaceTargetMB=1)

    async def try_writing(self) -> None:
        """Raises as a crawl's first write would, and leaves nothing behind."""
        await self.db.meta.replace_one({"_id": "probe"}, {}, upsert=True)
        await self.db.meta.delete_one({"_id": "probe"})


class Totals(Repository):
    async def documents(self) -> dict[str, int]:
        """By collection, from MongoDB's own records rather than by counting."""
        return {name: await self.db[name].estimated_document_count() for name in _COLLECTIONS}
