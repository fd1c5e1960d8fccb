"""What `hotspider repair` would change in a file."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from hotspider.config.files import default_name, parse_file
from hotspider.config.lists import ListSource
from hotspider.discovery.evidence import Examples
from hotspider.discovery.repair import repaired
from hotspider.discovery.survey import Survey
from hotspider.editing.folder import ConfigFile
from hotspider.editing.refusals import Refused
from hotspider.errors import SourceError, UsageError
from hotspider.items import Entry, utc_now
from hotspider.parsing.rows import extract
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches


async def propose_repair(file: ConfigFile, text: str, name: str, fetcher: "Fetches", store: Store) -> str:
    """`name` is the list that fails, which may be one under the file's `boards`. Raises SourceError too."""

    def parsed(text: str) -> ListSource:
        source = {one.name: one for one in parse_file(text, default_name(file.path), file.path.name)}[name]
        assert isinstance(source, ListSource)
        return source

    source, last = parsed(text), await Snapshots(store).latest(name)
    examples = Examples([entry.title for entry in last.entries] if last else [], certain=False)
    if not (found := await Survey(source, fetcher, examples, may_move=False).run()):
        raise Refused("No repair was found. Look at the page, and point at a title if it has one.")
    finding, reply = found

    def trial(text: str) -> list[Entry]:
        with suppress(UsageError, SourceError):
            return extract(parsed(text), reply, utc_now()).entries
        return []

    proposed = await asyncio.to_thread(repaired, text, source, finding, trial)
    if proposed == text or not await asyncio.to_thread(trial, proposed):
        raise Refused("No repair was found. Look at the page, and point at a title if it has one.")
    return proposed
