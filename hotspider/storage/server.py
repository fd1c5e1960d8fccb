"""Questions about the server itself."""

from hotspider.storage.store import Repository


class Server(Repository):
    async def version(self) -> str:
        return str((await self.db.command("buildInfo"))["version"])

    async def try_writing(self) -> None:
        """Raises as a crawl's first write would, and leaves nothing behind."""
        await self.db.meta.replace_one({"_id": "probe"}, {}, upsert=True)
        await self.db.meta.delete_one({"_id": "probe"})
