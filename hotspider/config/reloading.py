"""Notices added, edited and removed config files."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.errors import HotspiderError

_LOOK_EVERY = 2.0


async def catalogue_edits(folder: Path | None, catalogue: Catalogue) -> AsyncIterator[Catalogue]:
    """A new catalogue after each edit. A broken file keeps its sources as they were."""
    if folder is None:
        return
    seen = None  # a file may have been edited since `catalogue` was read
    while True:
        await asyncio.sleep(_LOOK_EVERY)
        with suppress(OSError, HotspiderError):  # a file or the folder went away while we looked
            if (stamps := await asyncio.to_thread(_stamps, folder)) != seen:
                edited = await asyncio.to_thread(load_catalogue, folder, catalogue)
                is_news = seen is not None or _content(edited) != _content(catalogue)
                catalogue, seen = edited, stamps
                if is_news:
                    yield catalogue


def _content(catalogue: Catalogue) -> tuple[object, ...]:
    return catalogue.lists, catalogue.sites, catalogue.watches, list(map(str, catalogue.problems))


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    files = (
        path for path in folder.rglob("*") if path.suffix.lower() in (".yaml", ".yml") and path.is_file()
    )
    return {path: (status.st_mtime_ns, status.st_size) for path in files for status in [path.stat()]}
