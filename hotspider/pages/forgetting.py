"""`forget`, as a person asks for it: what would go, and then its going, from the search index too."""

import re
from dataclasses import dataclass
from typing import Self

from hotspider.config.catalogue import Catalogue
from hotspider.errors import Translatable, UsageError
from hotspider.pages.choice import check_known
from hotspider.pages.index import SearchIndex
from hotspider.storage.forgetting import Holdings, SourceData
from hotspider.storage.store import Store
from hotspider.trends.retention import forget_source


@dataclass(frozen=True)
class Forgetting:
    store: Store
    source: str
    url: re.Pattern[str] | None
    holdings: Holdings

    @classmethod
    async def plan(cls, store: Store, catalogue: Catalogue, source: str, url: str | None = None) -> Self:
        """Deletes nothing yet. `url` is a regex."""
        await check_known(store, catalogue, source)
        if url == "":  # as from a variable that was not set
            raise UsageError(Translatable("The pattern of the addresses is empty."))
        try:
            pattern = re.compile(url) if url else None
        except re.error as error:
            raise UsageError(Translatable("`{url}` is not a regex: {error}.", url=url, error=error)) from None
        return cls(store, source, pattern, await SourceData(store).count(source, pattern))

    async def carry_out(self) -> None:
        await forget_source(self.store, self.source, self.url)
        if self.holdings.pages:  # FTS5 would keep their words in the file for a while
            SearchIndex(self.store).erase()
