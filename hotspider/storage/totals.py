"""How much is stored."""

from hotspider.storage.store import Repository

_COLLECTIONS = ("snapshots", "entries", "events", "pages", "alerts")


class Totals(Repository):
    async def documents(self) -> dict[str, int]:
        """By collection, from MongoDB's own records rather than by counting."""
        return {name: await self.db[name].estimated_document_count() for name in _COLLECTIONS}
