"""Notices added, edited and removed config files."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.errors import HotspiderError

_LOOK_EVERY = 2.0


async def catalogue_edits(folder: Path | None, catalogue: Catalogue) -> AsyncIterator[Catalogue]:
    """A new catalogue after each edit. A broken file keeps its sources as they were.

    Loading parses only the files whose bytes have changed, so it is cheap enough to repeat. File events and
    modification times would miss an edit behind a symbolic link, or an older copy that is put back.
    """
    while folder:
        await asyncio.sleep(_LOOK_EVERY)
        with suppress(OSError, HotspiderError):  # a file or the folder went away while we looked
            before, catalogue = catalogue, await asyncio.to_thread(load_catalogue, folder, catalogue)
            if _content(catalogue) != _content(before):
                yield catalogue


def _content(catalogue: Catalogue) -> tuple[object, ...]:
    return catalogue.lists, catalogue.sites, catalogue.watches, list(map(str, catalogue.problems))
