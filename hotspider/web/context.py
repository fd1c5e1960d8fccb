"""What a route works with: the `CurrentContext`, fresh stories, a request's body and the `CurrentEditor`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import Depends, HTTPException, Request, Response

from hotspider.config.catalogue import Catalogue
from hotspider.config.options import Options
from hotspider.editing.editor import Editor
from hotspider.editing.refusals import Forbidden
from hotspider.fetching.runtime import LazyFetcher
from hotspider.query.answers import QueryResult
from hotspider.query.engine import Engine
from hotspider.query.limits import HTTP_LIMITS
from hotspider.storage.store import Store
from hotspider.web.tokens import is_cross_site
from hotspider.web.trends_cache import TrendsCache

_MOST_FORM_FIELDS = 2000


@dataclass(frozen=True, slots=True)
class Context:
    options: Options
    store: Store
    catalogue: Catalogue
    allow_private: bool
    trends: TrendsCache
    _engine: Engine

    @property
    def fetcher(self) -> LazyFetcher:
        """It has no address guard of its own: each request must ask for that."""
        return self._engine.fetcher

    async def query(self, statement: str, variables: Mapping[str, Any] | None = None) -> QueryResult:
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


async def body_of(request: Request, limit: int) -> bytes:
    """Reads a request's body, up to a limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise HTTPException(413, f"The request is larger than {limit:,} bytes.")
    return bytes(body)


async def form_of(request: Request, limit: int) -> dict[str, list[str]]:
    text = (await body_of(request, limit)).decode(errors="replace")
    try:
        return parse_qs(text, keep_blank_values=True, max_num_fields=_MOST_FORM_FIELDS)
    except ValueError:
        raise HTTPException(413, f"The form has more than {_MOST_FORM_FIELDS:,} fields.") from None


async def _current_editor(request: Request) -> Editor:
    """Only for those who may change the config folder."""
    editor: Editor | None = request.app.state.editor
    options = request.app.state.engine.store.options
    if not editor:
        raise Forbidden("This server only reads. Start it with `--edit` to allow changes.")
    # Even with a token: the one in a link is the readers', and the browser would add the editor's cookie.
    if is_cross_site(request):
        raise Forbidden("Changes from another site's page are refused.")
    if not request.state.may_edit:
        if not options.edit_token:
            raise Forbidden("The server's token only reads. Set `HOTSPIDER_EDIT_TOKEN` to allow changes.")
        raise Forbidden("Changes need the edit token. Sign in with it.")
    return editor


CurrentEditor = Annotated[Editor, Depends(_current_editor)]
