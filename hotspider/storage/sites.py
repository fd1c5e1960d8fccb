"""The `sites` collection: what all the workers of one site learn together."""

from dataclasses import dataclass, field

from pymongo import ReturnDocument

from hotspider.storage.store import Repository, as_record


@dataclass(frozen=True)
class SiteRecord:
    config_id: str | None = None
    sums: dict[str, float] = field(default_factory=dict)
    """The revisit policy's totals, and how often the sitemaps' lastmod was claimed and confirmed."""
    frame: dict[str, list[int]] = field(default_factory=dict)
    """The sample of pages that the site's frame is learnt from."""


class SiteRecords(Repository):
    async def get(self, source: str) -> SiteRecord:
        return as_record(SiteRecord, await self.db.sites.find_one({"_id": source}) or {})

    async def set_config(self, source: str, config_id: str) -> None:
        await self.db.sites.update_one({"_id": source}, {"$set": {"config_id": config_id}}, upsert=True)

    async def set_frame(self, source: str, sample: dict[str, list[int]]) -> None:
        await self.db.sites.update_one({"_id": source}, {"$set": {"frame": sample}}, upsert=True)

    async def add(self, source: str, amounts: dict[str, float]) -> SiteRecord:
        update = {"$inc": {f"sums.{name}": amount for name, amount in amounts.items()}}
        document = await self.db.sites.find_one_and_update(
            {"_id": source}, update, upsert=True, return_document=ReturnDocument.AFTER
        )
        return as_record(SiteRecord, document or {})
