"""How the collections that grow with the history lie on disk. Their documents are as any client expects."""

from contextlib import suppress
from typing import Any

from pymongo.asynchronous.database import AsyncDatabase
from pymongo.errors import CollectionInvalid, OperationFailure

_EXISTS = 48


def _zstd(*more: str) -> dict[str, Any]:
    return {"storageEngine": {"wiredTiger": {"configString": ",".join(["block_compressor=zstd", *more])}}}


_COMPRESSED = {**_zstd(), "indexOptionDefaults": _zstd()}

COLLECTION_OPTIONS: dict[str, dict[str, Any]] = {
    # In the order of `SOURCE@TIME`, each lies beside the one that it mostly repeats. A title is stored
    # once in each page, so pages are four times the usual size: a few days of one list.
    "snapshots": {
        "clusteredIndex": {"key": {"_id": 1}, "unique": True},
        **_COMPRESSED,
        **_zstd("leaf_page_max=64KB", "memory_page_image_max=512KB"),
    },
    "entries": _COMPRESSED,
    "events": _COMPRESSED,
}


async def create_collection(db: AsyncDatabase[dict[str, Any]], name: str, options: dict[str, Any]) -> None:
    """Unless it exists. A server that lets nobody choose a compressor, as Atlas may not, uses its own."""
    with suppress(CollectionInvalid):
        try:
            await db.create_collection(name, **options)
        except OperationFailure as error:
            if error.code == _EXISTS:
                return
            if options.keys().isdisjoint(_COMPRESSED):
                raise
            await create_collection(db, name, {key: options[key] for key in options.keys() - _COMPRESSED})
