"""Brings stories up to date for a command, with progress bars if that takes a while."""

from datetime import datetime

from hotspider.cli.output import console
from hotspider.cli.progress import progress_bar
from hotspider.storage.snapshots import EARLIEST, Snapshots
from hotspider.storage.store import Store
from hotspider.stories.grouping import update_stories
from hotspider.stories.languages.linking import Linking
from hotspider.stories.window import WINDOW

_NOTICEABLE_BACKLOG = 300


async def group(store: Store) -> None:
    """By words. It is enough for a command that shows entries."""
    if (waiting := await Snapshots(store).count_ungrouped()) < _NOTICEABLE_BACKLOG:
        return await update_stories(store, wait=True)
    with progress_bar("Grouping stories") as show:

        def advance(done: int) -> None:
            nonlocal waiting
            show(waiting)
            show(waiting := waiting - done)

        return await update_stories(store, wait=True, progress=advance)


async def start_linking(store: Store) -> Linking | None:
    """Group, and leave the joining of the two languages to the background, if there is any to do."""
    await group(store)
    linking = Linking(store, lambda message: console(stderr=True).print(message, soft_wrap=True))
    if not (await linking.is_due() and await linking.fetch_model()):
        return None
    await linking.start()
    return linking


async def catch_up(store: Store, since: datetime = EARLIEST) -> None:
    """For a command that shows the stories since that time."""
    if linking := await start_linking(store):
        with progress_bar("Joining Chinese and English stories") as show:
            await linking.wait(since - WINDOW / 2, show)
