"""The REST API, feeds and metrics."""

from fastapi import APIRouter

from hotspider.web.api import compare, configs, feeds, pages, records, status, trends
from hotspider.web.trends_cache import lifespan

router = APIRouter(lifespan=lifespan)
for module in (trends, compare, records, pages, configs):
    router.include_router(module.router, prefix="/api/v1")
for module in (status, feeds):
    router.include_router(module.router)
