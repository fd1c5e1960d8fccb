"""The pages for people."""

from fastapi import APIRouter

from hotspider.web.dashboard import assets, console, records, reference, trends

router = APIRouter(include_in_schema=False)
for module in (trends, records, console, reference, assets):
    router.include_router(module.router)
