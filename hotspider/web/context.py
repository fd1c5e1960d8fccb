"""What a route works with. Ask for it with a parameter `context: CurrentContext`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Response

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


async def _refresh_stories_for_page(request: Request, context: CurrentContext) -> None:
    request.state.is_behind = not await context.trends.refresh_briefly()


async def _refresh_stories_for_api(response: Response, context: CurrentContext) -> None:
    if not await context.trends.refresh_unless_outpaced():
        response.headers["Hotspider-Grouping"] = "behind"


FRESH_STORIES = [Depends(_refresh_stories)]
"""The dependencies of a route that shows stories, or searches titles. It is up to date, or fails."""
FRESH_STORIES_OR_NOTICE = [Depends(_refresh_stories_for_page)]
"""For a page, which soon shows what there is under a notice that more is coming."""
FRESH_STORIES_OR_HEADER = [Depends(_refresh_stories_for_api)]
"""For a route that programs poll, which must go on answering while a crawl outpaces the grouping."""
