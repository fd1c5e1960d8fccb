"""Which of the stored pages a search or an export is about."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

from hotspider.config.catalogue import Catalogue
from hotspider.config.values import split_at_commas
from hotspider.errors import Translatable
from hotspider.sites.links import is_denied
from hotspider.storage.forgetting import SourceData
from hotspider.storage.store import Document, Store
from hotspider.trends.scope import UnknownChoice


@dataclass(frozen=True)
class PageChoice:
    """Pages of any source, a list's too, but for those that their site's `deny` now excludes."""

    catalogue: Catalogue
    sources: list[str] | None = None

    @classmethod
    async def of(
        cls, store: Store, catalogue: Catalogue, names: Collection[str] = (), tags: Collection[str] = ()
    ) -> Self:
        """Each name or tag may be several, with commas between."""
        chosen, configured = split_at_commas(*names), {**catalogue.lists, **catalogue.sites}
        for name in chosen:
            await check_known(store, catalogue, name)
        for tag in split_at_commas(*tags):
            if not (tagged := [name for name, source in configured.items() if tag in source.tags]):
                raise UnknownChoice(Translatable("There is no tag `{name}`.", name=tag))
            chosen += tagged
        return cls(catalogue, chosen or None)

    def has(self, page: Document) -> bool:
        site = self.catalogue.sites.get(page["source"])
        return not (site and is_denied(site, page["url"]))


async def check_known(store: Store, catalogue: Catalogue, name: str) -> None:
    """A source has a config file, or data that outlived it."""
    configured = {*catalogue.lists, *catalogue.sites}
    if name in configured or name in (stored := await SourceData(store).names()):
        return
    near = get_close_matches(name.lower(), configured | stored, n=1)
    raise UnknownChoice(
        Translatable("There is no source `{name}`. Did you mean `{near}`?", name=name, near=near[0])
        if near
        else Translatable("There is no source `{name}`.", name=name)
    )
