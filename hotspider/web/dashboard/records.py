"""The pages of sources' health, crawled pages and alerts."""

from fastapi import APIRouter, Response

from hotspider.scheduling.health import source_health
from hotspider.storage.watches import WatchStates
from hotspider.watches.channels import Channel
from hotspider.web.api import records as api
from hotspider.web.api.paging import CurrentPaging
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()


@router.get("/sources")
async def sources(view: CurrentView) -> Response:
    return view.render("sources", rows=await source_health(view.context.store, view.context.catalogue))


@router.get("/pages")
async def pages(
    view: CurrentView, paging: CurrentPaging, q: api.PageWords = "", source: str = "", changed: bool = False
) -> Response:
    found = await api.list_pages(view.context, paging, q, source, changed)
    return view.render("pages", found=found, paging=paging, q=q, source=source, changed=changed)


@router.get("/pages/{id}")
async def page(view: CurrentView, id: str) -> Response:
    return view.render("page", page=await api.get_page(view.context, id))


@router.get("/alerts")
async def alerts(view: CurrentView, paging: CurrentPaging, watch: str = "") -> Response:
    states = await WatchStates(view.context.store).all()
    troubles = [
        (name, channel.id, error)
        for name, config in view.context.catalogue.watches.items()
        for channel in map(Channel, config.notify)
        if name in states and (error := states[name].channels.get(channel.id, {}).get("error"))
    ]
    found = await api.list_alerts(view.context, paging, watch)
    return view.render("alerts", found=found, paging=paging, watch=watch, troubles=troubles)
