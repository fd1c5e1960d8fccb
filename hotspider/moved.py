"""Old dotted paths. Users name our components in their settings, so a path must outlive a move."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "hotspider.middlewares.downloader": "hotspider.fetching.downloader",
    "hotspider.middlewares.transport": "hotspider.fetching.transport",
    "hotspider.pipelines.csv_feed": "hotspider.exporters.wide_csv",
    "hotspider.pipelines.plain_feeds": "hotspider.exporters.plain",
    "hotspider.spiders.logs": "hotspider.logs",
    "hotspider.trends.extension": "hotspider.extensions.trends",
    "hotspider.trends.watches": "hotspider.watches",
    "hotspider.trends.watches.extension": "hotspider.extensions.watches",
}


class MovedModules(MetaPathFinder, Loader):
    """Imports an old name as the very module that now has its classes."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


def keep_old_paths() -> None:
    sys.meta_path.insert(0, MovedModules())
