"""The pages for people."""

from fastapi import APIRouter

from hotspider.web.dashboard import (
    articles,
    assets,
    compare,
    console,
    corrections,
    documents,
    draft_actions,
    history,
    manage,
    records,
    reference,
    signing_in,
    trends,
)

router = APIRouter(include_in_schema=False)
for module in (
    documents,
    trends,
    articles,
    corrections,
    compare,
    records,
    history,
    console,
    reference,
    manage,
    draft_actions,
    signing_in,
    assets,
):
    router.include_router(module.router)
