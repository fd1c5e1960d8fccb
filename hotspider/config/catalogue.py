"""Every source and watch in a config folder, read again when it is edited.

A bad file is a problem to report, and never stops the rest.
"""

from __future__ import annotations

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hotspider.config.files import (
    Described,
    bundled_folder,
    config_files,
    default_name,
    is_shipped,
    outline_file,
    parse_file,
)
from hotspider.config.options import settings_module, sources_in_egg
from hotspider.config.problems import BadFile, Problem
from hotspider.config.values import KeyPath, did_you_mean
from hotspider.config.yaml_text import MAX_BYTES, YamlError, decode_file, load_yaml
from hotspider.errors import HotspiderError, UsageError

if TYPE_CHECKING:
    from hotspider.config.lists import ListSource
    from hotspider.config.sites import SiteSource
    from hotspider.config.watches import Watch

_LOOK_EVERY = 2.0


@dataclass(frozen=True, slots=True)
class _Parsed:
    data: bytes
    sources: list[Described]
    warnings: list[Problem]


@dataclass
class Catalogue:
    location: str
    lists: dict[str, ListSource] = field(default_factory=dict)
    sites: dict[str, SiteSource] = field(default_factory=dict)
    watches: dict[str, Watch] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    """Likely typos in files that are valid."""
    files: dict[str, Traversable] = field(default_factory=dict)
    """Each name's file: a Path, except inside a zipped egg."""
    _parsed: dict[str, _Parsed] = field(default_factory=dict, repr=False, compare=False)

    def find(self, name: str) -> Described:
        """Raises UsageError, with the problems of its file or else the nearest name."""
        if found := self.lists.get(name) or self.sites.get(name) or self.watches.get(name):
            return found
        if problems := self.problems_of(name):
            raise BadFile(problems)
        raise UsageError(f"There is no source `{name}` in {self.location}.{did_you_mean(name, self.files)}")

    @property
    def with_pages(self) -> list[str]:
        """The names of the sites, and of the lists that read articles."""
        return [*self.sites, *(name for name, source in self.lists.items() if source.article)]

    def title_of(self, name: str) -> str:
        """History that was imported has no file, and may spell a list's name another way: en_the_verge."""
        found = self.lists.get(name) or self.sites.get(name) or self.watches.get(name)
        if not found:
            squashed = re.sub("^(?:en|zh)[-_]|[-_]", "", name.lower())
            found = next((one for key, one in self.lists.items() if key.replace("_", "") == squashed), None)
        return (found and found.title) or name

    def problems_of(self, name: str) -> list[Problem]:
        return [problem for problem in self.problems if f"{name}.".startswith(f"{problem.name}.")]

    def problem_at(self, name: str, path: KeyPath, message: str) -> Problem:
        """One with a key of a file that was read."""
        file = str(self.files[name])
        lines = load_yaml(decode_file(self._parsed[file].data))[1]
        line = next(filter(None, (lines.get(path[:end]) for end in range(len(path), 0, -1))), 1)
        return Problem(
            file, line, name, f"{'.'.join(key for key in path if isinstance(key, str))}: {message}"
        )

    def _add(self, source: Described, file: Traversable) -> None:
        kinds: dict[str, dict[str, Any]] = {"list": self.lists, "site": self.sites, "watch": self.watches}
        if self.files.get(source.name, file) is not file:  # a page's site and watch share their name
            message = f"the name `{source.name}` is already that of {self.files[source.name]}. Rename one."
            if (problem := Problem(str(file), 1, source.name, message)) not in self.problems:
                self.problems.append(problem)
            return
        kinds[source.kind][source.name] = source
        self.files[source.name] = file

    def _check_watched(self, watch: Watch) -> None:
        """The watch stays, for the sources that do exist."""
        from hotspider.config.watch_typos import typos

        sources = {**self.lists, **self.sites}
        for index, name in enumerate(watch.sources):
            if name not in sources and not self.problems_of(name):
                self._check_unknown(watch, index, sources)
        self.warnings += [self.problem_at(watch.name, *typo) for typo in typos(watch, list(sources.values()))]

    def _check_unknown(self, watch: Watch, index: int, sources: Collection[str]) -> None:
        """A spider of the user's may give its items any source, and most often gives its own name."""
        name, spiders = watch.sources[index], own_spiders()
        if not any(f"{name}.".startswith(f"{spider}.") for spider in spiders):
            unless = ", unless one of your spiders stores it" if spiders else ""
            message = f"there is no list or site `{name}`{unless}.{did_you_mean(name, [*sources, *spiders])}"
            found = self.warnings if spiders else self.problems
            found.append(self.problem_at(watch.name, ("sources", index), message))


def own_spiders() -> list[str]:
    """The names of the spiders in SPIDER_MODULES."""
    if not (modules := getattr(import_module(settings_module()), "SPIDER_MODULES", None)):
        return []
    from scrapy.settings import Settings
    from scrapy.spiderloader import SpiderLoader

    return SpiderLoader(Settings({"SPIDER_MODULES": modules, "SPIDER_LOADER_WARN_ONLY": True})).list()


def load_catalogue(
    folder: Path | None, previous: Catalogue | None = None, *, outlines: bool = False
) -> Catalogue:
    """Read a folder. None means the egg's sources under Scrapyd, and the bundled ones elsewhere.

    With `previous`, an unchanged file is not parsed again, and one that is now broken keeps its old sources.
    With `outlines`, bundled sources have only what a reader of history needs, and load five times as fast.
    """
    root = folder or sources_in_egg(required=True) or bundled_folder()
    try:
        found = list(config_files(root))
    except OSError as error:
        raise UsageError(f"Cannot read the config folder {error.filename}: {error.strerror}.") from None
    catalogue = Catalogue(str(root))
    for file in _without_overridden(found):
        parsed = previous._parsed.get(str(file)) if previous else None
        try:
            parsed = _outline(file) if outlines and is_shipped(file) else _parse(file, parsed)
        except BadFile as error:
            catalogue.problems += error.problems
        if parsed:
            catalogue._parsed[str(file)] = parsed
            catalogue.warnings += parsed.warnings
            for source in parsed.sources:
                catalogue._add(source, file)
    for watch in catalogue.watches.values():
        catalogue._check_watched(watch)
    return catalogue


def parse_source(text: str, name: str) -> Described:
    """The source that one file's text describes, without its `boards`. Raises UsageError."""
    return parse_file(text, name, f"{name}.yaml")[0]


def _without_overridden(files: list[Traversable]) -> list[Traversable]:
    """In a checkout, a bundled file gives way to the user's own file of the same name."""
    counts = Counter(map(default_name, files))
    own = {default_name(file) for file in files if counts[default_name(file)] > 1 and not is_shipped(file)}
    return [file for file in files if not (default_name(file) in own and is_shipped(file))]


def _outline(file: Traversable) -> _Parsed:
    return _Parsed(b"", outline_file(file.read_text("utf-8"), default_name(file)), [])


def _parse(file: Traversable, before: _Parsed | None) -> _Parsed:
    name = default_name(file)
    try:
        if file.name.lower().endswith(".txt"):
            raise YamlError(1, "the editor added `.txt` to the file's name. Remove it.")
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        if before and before.data == data:
            return before
        warnings: list[Problem] = []
        return _Parsed(data, parse_file(decode_file(data), name, str(file), warnings), warnings)
    except YamlError as error:
        raise BadFile([Problem(str(file), error.line, name, str(error))]) from None
    except OSError as error:
        raise BadFile([Problem(str(file), 1, name, f"cannot read the file: {error.strerror}")]) from None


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
