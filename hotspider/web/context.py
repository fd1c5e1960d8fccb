"""What a route works with. Ask for it with a parameter `context: CurrentContext`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request

from hotspider.config.catalogue import Catalogue
from hotspider.config.options import Options
from hotspider.query.answers import Answer
from hotspider.query.engine import Engine
from hotspider.query.limits import HTTP_LIMITS
from hotspider.storage.store import Store
from hotspider.web.trends_cache import TrendsCache


@dataclass(frozen=True, slots=True)
class Context:
    options: Options
    store: Store
    catalogue: Catalogue
    allow_private: bool
    trends: TrendsCache
    _engine: Engine

    async def query(self, statement: str, variables: Mapping[str, Any] | None = None) -> Answer:
        """Run a visitor's statement, under the HTTP limits and the address guard. Raises `QueryError`."""
        return await self._engine.run(
            statement, variables or {}, HTTP_LIMITS, public_only=not self.allow_private
        )


async def current_context(request: Request) -> Context:
    state = request.app.state
    store, catalogue = state.engine.store, await (state.editor or state.engine).catalogue()
    return Context(store.options, store, catalogue, state.allow_private, state.trends_cache, state.engine)


CurrentContext = Annotated[Context, Depends(current_context)]


async def _refresh_stories(context: CurrentContext) -> None:
    await context.trends.refresh_stories()


FRESH_STORIES = [Depends(_refresh_stories)]
"""The dependencies of a route that shows stories, or searches titles."""
