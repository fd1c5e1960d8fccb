"""Starts and follows the process that links stories across languages. Only that process loads the model."""

import asyncio
import logging
import os
import subprocess
from collections.abc import Callable
from datetime import datetime, timedelta
from time import monotonic

from hotspider.config.options import Options
from hotspider.processes import start_detached
from hotspider.storage.leases import Leases
from hotspider.storage.meanings import Meanings
from hotspider.storage.snapshots import EARLIEST, LATEST, Snapshots
from hotspider.storage.store import Store
from hotspider.storage.stories import LaterStep, Stories
from hotspider.stories.grouping import update_stories
from hotspider.stories.languages import model
from hotspider.text.words import HAN

logger = logging.getLogger(__name__)

LEASE = "links"

_RETRY_AFTER = timedelta(hours=1)
_REST_SECONDS = 60
_POLL_SECONDS = 0.2
_LEAST_SHARE = 0.01  # a Chinese list has an English title now and then
_CHINESE = f"[{HAN}]"
_ENGLISH = rf"^(?!.*{_CHINESE})(?:\S+\s+){{3}}\S"
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "RAYON_NUM_THREADS"), "1")


def setting_of(options: Options) -> str:
    """When this changes, a model that could not be had is tried again at once."""
    return f"{options.model} {os.environ.get('HF_ENDPOINT', '')}"


class Linking:
    def __init__(self, store: Store, tell: Callable[[str], None] = logger.warning) -> None:
        self._store, self._tell = store, tell
        self._setting = setting_of(store.options)
        self._process: subprocess.Popen[bytes] | None = None
        self._rest_until = 0.0

    async def is_due(self) -> bool:
        """Whether stories wait to be linked, both languages are present, and the model is worth a try."""
        stories = Stories(self._store)
        if self._store.options.model == model.OFF or not await stories.waiting(
            LaterStep.LINK, timedelta(0), 1
        ):
            return False
        if await Meanings(self._store).trouble(self._setting, _RETRY_AFTER):
            await self._tell_trouble()
            return False
        return min(await stories.shares(_CHINESE, _ENGLISH)) >= _LEAST_SHARE

    async def lacks_model(self) -> bool:
        is_off = self._store.options.model == model.OFF
        return is_off or bool(await Meanings(self._store).trouble(self._setting, _RETRY_AFTER))

    async def fetch_model(self) -> bool:
        """Fetch it here if need be, where a person sees the progress. The process would do it unseen."""
        name = self._store.options.model
        try:
            if not model.at_hand(name):
                megabytes = await asyncio.to_thread(model.check_hub, name) / 10**6
                self._tell(
                    f"Fetching the model that joins Chinese and English stories, once: {megabytes:.0f} MB."
                )
                model.fetch(name)  # not in a thread, which Ctrl-C could not stop
        except model.NoModel as error:
            await Meanings(self._store).note_trouble(self._setting, str(error))
            await self._tell_trouble()
            return False
        return True

    async def keep_up(self, *, wait: bool = True) -> None:
        """Group what is new, as `update_stories` does, and leave the linking to the background.

        This is how a server or an endless crawl brings stories up to date, as often as it likes.
        """
        await update_stories(self._store, wait=wait)
        if monotonic() >= self._rest_until:
            self._rest_until = monotonic() + _REST_SECONDS / 6
            if await self.is_due():
                self._rest_until = monotonic() + _REST_SECONDS
                await self.start()

    async def start(self) -> None:
        """The process outlives this one, and ends when no story waits."""
        if not await self.is_running():
            self._process = start_detached(
                "hotspider.stories.languages.linker", self._store.options, **_ONE_THREAD
            )

    async def is_running(self) -> bool:
        return bool(self._process and self._process.poll() is None) or bool(
            await Leases(self._store).holders(LEASE)
        )

    async def wait(
        self, since: datetime = EARLIEST, progress: Callable[[int], None] = lambda _: None
    ) -> None:
        """Until the stories since then are linked. `progress` is given the number that are left."""
        last = await Snapshots(self._store).last_time() or LATEST
        while left := await Stories(self._store).count_waiting(LaterStep.LINK, since, last):
            progress(left)
            if not await self.is_running():
                if self._process and (status := self._process.poll()):
                    self._tell(
                        f"Chinese and English stories are not all joined yet: that work died ({status})."
                    )
                if (self._process and status) or not await self.is_due():
                    return
                await self.start()  # another's process has died, or has just missed these
            await asyncio.sleep(_POLL_SECONDS)

    async def _tell_trouble(self) -> None:
        if message := await Meanings(self._store).untold_trouble(self._setting):
            self._tell(message)
