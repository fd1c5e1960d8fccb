"""Runs a catalogue's watches: a task that finds alerts, one for each channel, and one for each download."""

import asyncio
import logging
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import partial

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.errors import Notice
from hotspider.fetching.fetcher import Fetcher
from hotspider.health.watches import stranded
from hotspider.items import utc_now
from hotspider.lists.articles import ArticleReader
from hotspider.llm.about import judge_waiting
from hotspider.llm.asking import LanguageModel
from hotspider.processes import start_detached
from hotspider.storage.alerts import Alert, Alerts, Outbox
from hotspider.storage.llm import Unjudged
from hotspider.storage.sources import Notices
from hotspider.storage.store import StoreFailure
from hotspider.storage.watches import WatchStates
from hotspider.watches.actions import Actions
from hotspider.watches.briefings import queue_briefings
from hotspider.watches.channels.channel import Channel, channels_of
from hotspider.watches.delivery import deliver
from hotspider.watches.recurring_task import RecurringTask, Step
from hotspider.watches.scanner import Scanner

logger = logging.getLogger(__name__)

# Lists that are stored this close together share one message.
GATHER_SECONDS = 1.0
ARTICLE_SECONDS = 5.0
"""How long new alerts wait for the articles that would give them a summary."""
# Signals wake the watches. This only picks up after another worker that died.
_LOOK_ANYWAY = 120
JUDGING_SECONDS = 3.0
"""Then a crawl that has ended leaves `about` to a process of its own."""
JUDGING_LEASE = "about"
_TOPIC = "scan"


class Watcher:
    def __init__(self, fetcher: Fetcher, catalogue: Catalogue, *, forever: bool) -> None:
        self._store, self._actions = fetcher.store, Actions(fetcher)
        self._articles = ArticleReader.of(fetcher.crawler)
        self._forever, self._is_finishing, self._began = forever, False, utc_now()
        self._users: dict[Channel, list[Watch]] = {}
        self._tasks: dict[Hashable, RecurringTask] = {}
        """By channel, or by the name of a watch that downloads or runs a command."""
        self._with_work: set[Hashable] = set()
        self._finding = RecurringTask(self._store, "watches", self._find, gather=GATHER_SECONDS)
        self._judging = RecurringTask(self._store, JUDGING_LEASE, self._judge, gather=GATHER_SECONDS)
        self._catalogue, self._scanner = catalogue, Scanner(self._store, catalogue)

    async def follow(self, catalogue: Catalogue) -> None:
        """Begin, or go on with a config folder that was edited. Work under way is not disturbed."""
        if catalogue is not self._catalogue:
            self._catalogue, self._scanner = catalogue, Scanner(self._store, catalogue)
        enabled = {name: watch for name, watch in catalogue.watches.items() if watch.enabled}
        self._arrange_tasks(enabled.values())
        self.wake()
        states, outbox = WatchStates(self._store), Outbox(self._store)
        # Turned on again, a watch starts from the present rather than report all that it missed.
        await states.forget(list(catalogue.watches.keys() - enabled.keys()))
        await states.begin(enabled)
        await Unjudged(self._store).drop(catalogue.watches.keys() - {one.name for one in self._asking})
        for name in (
            enabled.keys() & (await outbox.counts()).keys()
        ):  # it may have lost the channel that lagged
            await outbox.clear(name, enabled[name].channel_ids)
        for typo in (one for one in catalogue.warnings if one.name in catalogue.watches):
            logger.warning("%s", typo)
        for name, notice in (await stranded(self._store, catalogue)).items():
            logger.warning("Watch %s: %s %s", name, notice.message, notice.advice)

    def wake(self) -> None:
        self._finding.ask()

    async def finish(self, *, actions: bool, for_model: float | None = JUDGING_SECONDS) -> None:
        self._is_finishing = True
        await self._finding.finish()
        await self._finish_tasks(actions=actions)
        if actions and self._asking:  # last, so that no other alert waits for the model
            with suppress(StoreFailure):
                await self._finish_judging(for_model)
                self._with_work = await self._keys_with_work()
            await self._finish_tasks(actions=actions)
        await asyncio.wait([self._judging.cancel()])

    async def _finish_judging(self, seconds: float | None) -> None:
        try:
            async with asyncio.timeout(seconds):
                await self._judging.finish()
        except TimeoutError:
            await asyncio.wait([self._judging.cancel()])
            # That process may be ended with this one, as in a container, so what is overdue goes now.
            if await self._ask(LanguageModel(self._store, seconds=0)):
                await queue_briefings(self._store, self._catalogue)
            start_detached("hotspider.watches.afterwards", self._store.options)
            logger.info("Alerts that wait for the language model are judged and sent in the background.")

    async def _finish_tasks(self, *, actions: bool) -> None:
        tasks = {key: task for key, task in self._tasks.items() if actions or isinstance(key, Channel)}
        await asyncio.gather(*(task.finish(is_needed=key in self._with_work) for key, task in tasks.items()))

    def cancel(self) -> list[asyncio.Task[None]]:
        return [task.cancel() for task in (self._finding, self._judging, *self._tasks.values())]

    @property
    def _has_results(self) -> bool:
        """A crawl that ends leaves digests, briefings and first looks until it has all its results."""
        return self._forever or self._is_finishing

    @property
    def _asking(self) -> list[Watch]:
        return [watch for watch in self._catalogue.watches.values() if watch.enabled and watch.about]

    async def _judge(self) -> float | None:
        await self._ask(LanguageModel(self._store, share=1))
        if self._is_finishing:
            await queue_briefings(self._store, self._catalogue)
        return None

    async def _ask(self, model: LanguageModel) -> list[Alert]:
        """Gives the alerts that no longer wait for it."""
        catalogue, scanner, told = self._catalogue, self._scanner, []

        async def tell(alerts: list[Alert]) -> None:
            await scanner.tell(alerts)
            told.extend(alerts)
            if not self._is_finishing:
                self.wake()

        for watch in self._asking:
            await judge_waiting(model, watch, catalogue, tell)
        return told

    async def _find(self) -> float:
        self._with_work = set(self._tasks)  # a fault in finding must not hold back what was found before
        try:
            await self._scanner.scan(present=self._has_results)
            if self._asking and not self._is_finishing:
                self._judging.ask()
            if self._articles.is_busy:
                await self._articles.hurry(await Outbox(self._store).without_summary(), ARTICLE_SECONDS)
            may_brief = self._forever or (self._is_finishing and not self._asking)  # or else after judging
            next_briefing = await queue_briefings(self._store, self._catalogue) if may_brief else None
            self._with_work = await self._keys_with_work()
        except Exception as error:
            with suppress(StoreFailure):  # then `status` fails too
                await self._note_fault(error)
            raise
        else:
            await Notices(self._store).clear_all(self._catalogue.watches, _TOPIC)
        finally:
            for key in () if self._is_finishing else self._with_work & self._tasks.keys():
                self._tasks[key].ask()
        return _LOOK_ANYWAY if next_briefing is None else min(next_briefing, _LOOK_ANYWAY)

    async def _note_fault(self, error: Exception) -> None:
        reason = self._store.explain(error) if isinstance(error, StoreFailure) else "The log says why."
        notice = Notice(f"The last search for alerts failed. {reason}", "It goes on from where it stopped.")
        for name in self._catalogue.watches:
            await Notices(self._store).put(name, _TOPIC, notice)

    async def _keys_with_work(self) -> set[Hashable]:
        """A digest has its time to keep, even while it is empty."""
        unsent, waiting = await Outbox(self._store).counts(), await Alerts(self._store).count_tasks()
        channels = (
            one for one, users in self._users.items() if any(w.digest or w.name in unsent for w in users)
        )
        return {*waiting, *channels}

    async def _deliver(self, channel: Channel) -> float | None:
        watches = [watch for watch in self._users[channel] if self._has_results or not watch.digest]
        return await deliver(self._store, self._catalogue, channel, watches, self._began)

    async def _act(self, name: str) -> float | None:
        return await self._actions.run(self._catalogue.watches[name], self._catalogue)

    def _arrange_tasks(self, watches: Iterable[Watch]) -> None:
        self._users = {}
        steps: dict[Hashable, tuple[str, Step]] = {}
        for watch in watches:
            for channel in channels_of(watch):
                self._users.setdefault(channel, []).append(watch)
                steps[channel] = (f"channel {channel.id}", partial(self._deliver, channel))
            if watch.download or watch.run:
                steps[watch.name] = (f"watch {watch.name}", partial(self._act, watch.name))
        for key in self._tasks.keys() - steps.keys():
            self._tasks.pop(key).cancel()
        for key in steps.keys() - self._tasks.keys():
            self._tasks[key] = RecurringTask(self._store, *steps[key])
