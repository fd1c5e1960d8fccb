"""The web application: its routes behind the security layer."""

from fastapi import FastAPI, Request, Response

from hotspider import __version__
from hotspider.errors import HotspiderError, UsageError
from hotspider.query.engine import Engine
from hotspider.storage.store import StoreFailure
from hotspider.web import api, dashboard, yql
from hotspider.web.refusals import refusal
from hotspider.web.security import Security


def create_app(engine: Engine, *, allow_private: bool = False) -> FastAPI:
    """Serve it on the loop of `runtime.run`, as the engine needs."""
    # FastAPI's own documentation pages load from a CDN, and its telemetry would record query strings.
    app = FastAPI(
        title="hotspider",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.engine, app.state.allow_private = engine, allow_private
    for module in (yql, api, dashboard):
        app.include_router(module.router)

    async def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, StoreFailure):
            return refusal(request, 503, engine.store.explain(error))
        return refusal(request, 400 if isinstance(error, UsageError) else 500, str(error))

    app.add_exception_handler(HotspiderError, explain)
    app.add_exception_handler(StoreFailure, explain)
    app.add_middleware(Security, token=engine.store.options.token)
    return app
