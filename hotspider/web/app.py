"""The web application: its routes behind the security layer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler, request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from hotspider import __version__
from hotspider.editing.editor import Editor
from hotspider.editing.refusals import Refused
from hotspider.errors import HotspiderError, UsageError
from hotspider.query.engine import Engine
from hotspider.storage.store import StoreFailure
from hotspider.web import api, dashboard, yql
from hotspider.web.context import current_context
from hotspider.web.crowds import SharedAnswers
from hotspider.web.dashboard.view import View, phrase_of
from hotspider.web.mcp import MCP_PATH, McpEndpoint
from hotspider.web.refusals import refusal
from hotspider.web.security import Security


def create_app(
    engine: Engine, *, allow_private: bool = False, edit: bool = False, crawl: bool = False
) -> FastAPI:
    """Serve it on the loop of `runtime.run`, as the engine needs.

    `edit` allows changes to the config folder, and `crawl` says that this process keeps the sources fresh.
    """
    # FastAPI's own documentation pages load from a CDN, and its telemetry would record query strings.
    app = FastAPI(
        title="hotspider",
        version=__version__,
        lifespan=_lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.engine, app.state.allow_private = engine, allow_private
    app.state.editor = Editor(engine.store, allow_private=allow_private) if edit else None
    app.state.is_crawling = crawl
    for module in (yql, api, dashboard):
        app.include_router(module.router)
    app.add_route(MCP_PATH, McpEndpoint(app.state), ["POST"], include_in_schema=False)  # type: ignore[arg-type]

    for kind in (HotspiderError, StoreFailure, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(SharedAnswers)
    app.add_middleware(Security, token=engine.store.options.token, edit_token=engine.store.options.edit_token)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    if app.state.editor:
        await app.state.editor.close()


async def _explain(request: Request, error: Exception) -> Response:
    """What went wrong in a page of the dashboard is shown as a page, with the way back."""
    view: View | None = getattr(request.state, "view", None)
    if not view and isinstance(error, HTTPException) and _is_wrong_address(request, error):
        view, error = View(request, await current_context(request)), HTTPException(404, "")
    if isinstance(error, HTTPException):
        if not view:
            return await http_exception_handler(request, error)
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        if not view:
            return await request_validation_exception_handler(request, error)
        status, message = 400, " ".join(f"{one['loc'][-1]}: {one['msg']}." for one in error.errors())
    elif isinstance(error, Refused):
        status, message = error.status, str(error)
    elif isinstance(error, StoreFailure):
        status, message = 503, request.app.state.engine.store.explain(error)
    else:
        status, message = 400 if isinstance(error, UsageError) else 500, str(error)
    if not view:
        return refusal(request, status, message)
    if phrase_of(error):
        return view.render("error", status, code=status, message=view.explain(error))
    is_translated = bool(message) and view.lang == "en"
    return view.render("error", status, code=status, message=message, is_translated=is_translated)


def _is_wrong_address(request: Request, error: HTTPException) -> bool:
    """One that a person has typed or followed. Programs, and all under the API, are answered in JSON."""
    is_browser = "text/html" in request.headers.get("accept", "")
    return error.status_code == 404 and is_browser and not request.url.path.startswith("/api/")
