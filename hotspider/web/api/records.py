"""Crawled pages, and alerts."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel

from hotspider.errors import Translatable
from hotspider.storage.alerts import Alert, Alerts
from hotspider.storage.pages import Pages
from hotspider.storage.store import Document
from hotspider.text.keywords import search_words
from hotspider.text.spelling import plain
from hotspider.trends.history import MAX_SEARCH
from hotspider.web.api.parameters import CurrentPaging, Slice
from hotspider.web.context import CurrentContext

router = APIRouter()

_EXCERPT = 240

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
    source: Annotated[str, Query(description="A site's name. Default: all.")] = "",
    changed: Annotated[
        bool, Query(description="Only pages that have changed or gone, each with its `changes`.")
    ] = False,
) -> Slice[PageSummary]:
    """Crawled pages, most recently new or changed first."""
    pages = Pages(context.store)
    found = await pages.search(
        q, source, changed=changed, offset=paging.start, limit=paging.limit + 1, without=paging.given
    )
    return paging.slice(
        [PageSummary(**_fields(page, q) | ({} if changed else {"changes": []})) for page in found]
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


def _fields(page: Document, wanted: str = "") -> Document:
    text = page["text"]
    places = (keyword.place_in(plain(text)) for keyword in search_words(wanted))
    start = max(0, min((place for place in places if place is not None), default=0) - _EXCERPT // 6)
    excerpt = "…" * bool(start) + text[start : start + _EXCERPT] + "…" * (len(text) > start + _EXCERPT)
    return {
        **page,
        "id": page["_id"],
        "has_changed": bool(page.get("changes")),
        "excerpt": " ".join(excerpt.split()),
    }
