"""Crawled pages, and alerts."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel

from hotspider.config.values import split_at_commas
from hotspider.errors import Translatable
from hotspider.pages.choice import PageChoice
from hotspider.pages.search import excerpt, find_pages
from hotspider.storage.alerts import Alert, Alerts
from hotspider.storage.pages import Pages
from hotspider.storage.store import Document
from hotspider.trends.history import MAX_SEARCH
from hotspider.web.api.parameters import CurrentPaging, Slice
from hotspider.web.context import CurrentContext

router = APIRouter()

PageWords = Annotated[str, Query(max_length=MAX_SEARCH, description="Words of the title, text or URL.")]


class Change(BaseModel):
    at: datetime
    diff: str
    gone: bool = False


class PageSummary(BaseModel):
    id: str
    source: str
    url: str
    title: str
    excerpt: str
    published: datetime | None = None
    author: str | None = None
    depth: int
    gone: bool
    has_changed: bool
    fetched_at: datetime
    changed_at: datetime
    changes: list[Change] = []


class Version(BaseModel):
    title: str
    text: str
    extra: dict[str, Any]
    fetched_at: datetime


class WholePage(PageSummary):
    text: str
    markdown: str = ""
    """Empty for a page that has not been read since an earlier release stored it."""
    extra: dict[str, Any]
    last_good: Version | None = None
    """The page as it was before it lost much of its text."""


@router.get("/pages", tags=["pages"])
async def list_pages(
    context: CurrentContext,
    paging: CurrentPaging,
    q: PageWords = "",
    source: Annotated[str, Query(description="Names of sources, with commas between. Default: all.")] = "",
    changed: Annotated[
        bool, Query(description="Only pages that have changed or gone, each with its `changes`.")
    ] = False,
) -> Slice[PageSummary]:
    """Crawled pages, best first. Without `q`, or with `changed`, the latest come first."""
    choice = PageChoice(context.catalogue, split_at_commas(source) or None)
    found = await find_pages(
        context.store,
        q,
        choice,
        changed=changed,
        offset=paging.start,
        limit=paging.limit + 1,
        without=paging.given,
    )
    if found.is_unranked:
        paging.response.headers["Hotspider-Ranking"] = "by-time"
    return paging.slice(
        [PageSummary(**_fields(page) | ({} if changed else {"changes": []})) for page in found.pages]
    )


@router.get("/pages/{id}", tags=["pages"])
async def get_page(context: CurrentContext, id: str) -> WholePage:
    """A page's text and its latest changes, oldest first, each with its diff."""
    found = await Pages(context.store).get(id)
    if not found:
        raise HTTPException(404, Translatable("There is no such page."))
    return WholePage(**_fields(found | {"last_good": await Pages(context.store).last_good(id)}))


@router.get("/alerts", tags=["watches"])
async def list_alerts(
    context: CurrentContext,
    paging: CurrentPaging,
    watch: Annotated[str, Query(description="A watch's name. Default: all.")] = "",
) -> Slice[Alert]:
    """What watches have found, newest first."""
    alerts = Alerts(context.store)
    return paging.slice(
        await alerts.newest(watch, skip=paging.start, limit=paging.limit + 1, without=paging.given)
    )


def _fields(page: Document) -> Document:
    shown = page.get("excerpt") or excerpt(page["text"])
    return {**page, "id": page["_id"], "has_changed": bool(page.get("changes")), "excerpt": shown}
