"""What `hotspider repair` would change in a file."""

import asyncio
from typing import TYPE_CHECKING

from hotspider.discovery.evidence import Examples
from hotspider.discovery.repair import can_be_repaired, repaired, trial_on
from hotspider.discovery.survey import Survey
from hotspider.editing.refusals import Refused
from hotspider.editing.vetting import Vetted
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches


async def propose_repair(vetted: Vetted, name: str, fetcher: "Fetches", store: Store) -> str:
    """The mended text. `name` may be that of a list under the file's `boards`. Raises SourceError too."""
    source = next((one for one in vetted.sources if one.name == name), vetted.sources[0])
    text = vetted.file.shown
    if can_be_repaired(source):
        last = await Snapshots(store).latest(name)
        examples = Examples([entry.title for entry in last.entries] if last else [], certain=False)
        if found := await Survey(source, fetcher, examples, may_move=False).run():
            trial = trial_on(found[1], vetted.file.path, source.name)
            proposed = await asyncio.to_thread(repaired, text, source, found[0], trial)
            entries = await asyncio.to_thread(trial, proposed)
            if entries and proposed != text:
                return proposed
    raise Refused("No repair was found. Look at the page, and point at a title if it has one.")
