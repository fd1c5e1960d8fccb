"""What the API and the dashboard can do to the config folder, and the crawls and repairs that go with it."""

import asyncio
import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from hotspider.caching import SharedWork
from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.config.files import Described
from hotspider.config.lists import ListSource
from hotspider.config.options import Options
from hotspider.config.watches import Watch
from hotspider.config.writing import changed, keys_of
from hotspider.discovery.drafts import Survey
from hotspider.discovery.evidence import Examples
from hotspider.discovery.repair import can_be_repaired, repaired, trial_on
from hotspider.editing.folder import ConfigFile, ConfigFolder
from hotspider.editing.pages import Copies, PreviewFetcher
from hotspider.editing.previews import Preview, preview
from hotspider.editing.refusals import EditRefused
from hotspider.editing.validation import ValidFile, validate
from hotspider.errors import HotspiderError
from hotspider.pages.forgetting import Forgetting
from hotspider.storage.alerts import Alerts, Outbox
from hotspider.storage.forgetting import SourceData
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

PREVIEW_SECONDS = 90

logger = logging.getLogger(__name__)


class Editor:
    """Each method raises Refused or BadFile, and has then changed nothing."""

    def __init__(self, store: Store, *, allow_private: bool) -> None:
        assert store.options.config_dir, "see with_config_folder"
        self._store, self._path = store, store.options.config_dir
        self._catalogue: Catalogue | None = None
        self._loading = SharedWork[Catalogue]()
        self._writing = asyncio.Lock()
        self.allow_private, self.downloads = allow_private, store.options.data_dir / "downloads"
        self.fetcher = PreviewFetcher(store, self.catalogue, allow_private=allow_private)
        self.crawls, self.copies = Crawls(store.options), Copies(self.fetcher)

    async def catalogue(self) -> Catalogue:
        """As the files are now, so that a page shows the change that led to it."""
        return await self._loading.get(None, self._load)

    async def _load(self) -> Catalogue:
        self._catalogue = await asyncio.to_thread(load_catalogue, self._path, self._catalogue)
        return self._catalogue

    async def folder(self) -> ConfigFolder:
        return ConfigFolder(self._path, await self.catalogue())

    async def close(self) -> None:
        await self.crawls.close()
        await self.fetcher.close()

    async def validate(self, file: ConfigFile, text: str) -> ValidFile:
        return await asyncio.to_thread(validate, file, text, self.downloads, allow_private=self.allow_private)

    async def preview(self, config: Described) -> Preview:
        """Raises SourceError too."""
        try:
            async with asyncio.timeout(PREVIEW_SECONDS):
                return await preview(config, self.fetcher, self._store, await self.catalogue())
        except TimeoutError:
            raise EditRefused(
                "The preview took over {n} seconds. You can still save.", n=PREVIEW_SECONDS
            ) from None

    async def save(self, name: str, text: str, version: str | None) -> ValidFile:
        """Write the file, and start to crawl what it has turned on or changed."""
        async with self._writing:
            before = await self.catalogue()
            folder = ConfigFolder(self._path, before)
            file = folder.open(name)
            file.check_version(version)
            validated = await self.validate(file, text)
            folder.check_names_are_free(file, [source.name for source in validated.sources])
            is_private = isinstance(validated.sources[-1], Watch)
            await asyncio.to_thread(folder.write, file, validated.text, is_private=is_private)
            crawled = [one for one in validated.sources if not isinstance(one, Watch)]
            edited = [one for one in crawled if one != (before.lists | before.sites).get(one.name)]
            await self.crawls.stop(*(source.name for source in edited))
            for source in filter(_is_crawled, edited):
                self.crawls.start(source.name, "due")
        return replace(validated, file=replace(file, data=validated.text.encode()))

    async def turn(self, name: str, *, on: bool) -> None:
        """`name` may also be that of one list under a file's `boards`, which is turned alone."""
        folder = await self.folder()
        file = folder.existing(folder.whole_of(name))
        await self.validate(file, file.shown)
        text, keys = file.shown, keys_of(file.shown)
        if name == file.name:
            text = changed(text, ("enabled",), on)
        for label, own in (keys.get("boards") or {}).items():
            is_named = name == f"{file.name}.{label}"
            if is_named or (name == file.name and "enabled" not in own):
                state = on if is_named else await self._is_on(f"{file.name}.{label}")
                # Nothing is merged below a label, so its other keys are written out too.
                text = changed(text, ("boards", label), {**own, "enabled": state})
        await self.save(file.name, text, file.version)

    async def crawl_now(self, name: str) -> None:
        source = (await self.catalogue()).find(name)
        if isinstance(source, Watch):
            raise EditRefused("`{name}` is a watch, which runs within every crawl.", name=name)
        self.crawls.start(name, "once")

    async def delete(self, name: str, version: str | None = None) -> None:
        async with self._writing:
            folder = await self.folder()
            file = folder.existing(name)
            file.check_version(version)
            folder.delete(file)
            await self.crawls.stop(name)

    async def restore(self, name: str) -> None:
        async with self._writing:
            (await self.folder()).restore(name)

    async def purge(self, name: str) -> None:
        """Delete a deleted file for good, with what it stored, unless another file now has its name."""
        async with self._writing:
            file, data = (await self.folder()).deleted_file(name), SourceData(self._store)
            catalogue = await self.catalogue()
            for source in (
                one for one in file.sources if one not in catalogue.files and not catalogue.problems_of(one)
            ):
                await data.delete_watch(source)
                await Forgetting(self._store, source, None, await data.count(source)).carry_out()
            file.remove()

    async def give_up(self, watch: str) -> None:
        """Its unsent alerts and waiting downloads. They stay listed."""
        await Outbox(self._store).drop(watch)
        await Alerts(self._store).drop_tasks(watch)

    async def _is_on(self, name: str) -> bool:
        source = (await self.catalogue()).lists.get(name)
        return bool(source and source.enabled)


def _is_crawled(source: Described) -> bool:
    is_for_queries = isinstance(source, ListSource) and source.queries_only
    return source.enabled and not is_for_queries


class Crawls:
    """Each is an ordinary run of the source's spider, so it shares leases and pace with any other."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.errors: dict[str, str] = {}
        """Why a crawl could not run. A visit that fails is in the source's health."""

    def is_running(self, name: str) -> bool:
        return name in self._tasks and not self._tasks[name].done()

    def start(self, name: str, mode: str) -> None:
        if not self.is_running(name):
            self.errors.pop(name, None)
            self._tasks[name] = asyncio.create_task(self._crawl(name, mode))

    async def wait(self, name: str, seconds: float) -> None:
        if name in self._tasks:
            await asyncio.wait([self._tasks[name]], timeout=seconds)

    async def stop(self, *names: str) -> None:
        tasks = [self._tasks.pop(name) for name in names if name in self._tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def close(self) -> None:
        await self.stop(*self._tasks)

    async def _crawl(self, name: str, mode: str) -> None:
        from hotspider.fetching.fetcher import running
        from hotspider.spiders.loader import spider_named

        try:
            async with running(spider_named(name), self._options, mode=mode) as crawler:
                while crawler.crawling:
                    await asyncio.sleep(0.1)
        except Exception as error:
            self.errors[name] = str(error)
            logger.error(
                "%s cannot be crawled: %s", name, error, exc_info=not isinstance(error, HotspiderError)
            )


async def propose_repair(validated: ValidFile, name: str, fetcher: "Fetches", store: Store) -> str:
    """The mended text. `name` may be that of a list under the file's `boards`. Raises SourceError too."""
    source = next((one for one in validated.sources if one.name == name), validated.sources[0])
    text = validated.file.shown
    if can_be_repaired(source):
        last = await Snapshots(store).latest(name)
        earlier = last.entries if last else []
        examples = Examples([entry.title for entry in earlier], certain=False)
        if found := await Survey(source, fetcher, examples, may_move=False).run():
            trial = trial_on(found[1], validated.file.path, source.name)
            proposed = await asyncio.to_thread(repaired, text, source, *found, trial, earlier)
            entries = await asyncio.to_thread(trial, proposed)
            if entries and proposed != text:
                return proposed
    raise EditRefused("No repair was found. Look at the page, and point at a title if it has one.")
