"""Tells a copy of the pages, such as the search index, what it lacks. A crawl writes nothing for that."""

from datetime import UTC, datetime

from hotspider.storage.pages import DELETIONS, Pages
from hotspider.storage.store import Document, Repository

_WRITTEN = ["stored_at", "rewritten_at"]


class PageVersions(Repository):
    indexes = Pages.indexes

    async def edition(self) -> str:
        """It changes when pages are deleted, and when the database is replaced, as by a restore."""
        collections = await (await self.db.list_collections(filter={"name": "pages"})).to_list()
        deletions = await self.db.meta.find_one(DELETIONS) or {}
        return repr([[one.get("info", {}).get("uuid") for one in collections], deletions.get("mark")])

    async def now(self) -> datetime:
        """By MongoDB's clock, which stamps the pages."""
        moment: datetime = (await self.db.command("hello"))["localTime"]
        return moment.replace(tzinfo=UTC)

    async def written_since(self, moment: datetime | None) -> dict[str, float]:
        """By the id of each page, when it was last written. With None, of every page."""
        query: Document = {}
        if moment:
            sources = await self.db.pages.distinct("source")
            news = {"source": {"$in": sources}, "stored_at": {"$gte": moment}}
            query = {"$or": [news, {"rewritten_at": {"$gte": moment}}]}
        return {
            page["_id"]: max((page[name].timestamp() for name in _WRITTEN if name in page), default=0)
            for page in await self.db.pages.find(query, _WRITTEN).to_list()
        }

    async def texts(self, ids: list[str]) -> list[Document]:
        return await self.db.pages.find({"_id": {"$in": ids}}, ["source", "url", "title", "text"]).to_list()
