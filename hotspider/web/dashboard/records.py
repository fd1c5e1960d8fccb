"""The pages of sources' health, crawled pages and alerts."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse

from hotspider.editing.folder import DeletedFile
from hotspider.errors import Translatable
from hotspider.health.status import source_health
from hotspider.health.watches import channel_health, silences, stranded
from hotspider.storage.alerts import Alerts
from hotspider.storage.sources import SourceStates
from hotspider.web.api import records as api
from hotspider.web.api.parameters import CurrentPaging
from hotspider.web.dashboard.documents import as_html
from hotspider.web.dashboard.history import history_of
from hotspider.web.dashboard.view import CurrentView, View

router = APIRouter()


@router.get("/sources")
async def sources(view: CurrentView) -> Response:
    rows = await source_health(view.context.store, view.context.catalogue)
    return view.render("sources", rows=rows, deleted=await _deleted(view))


async def _deleted(view: View) -> list[DeletedFile]:
    return list((await view.editor.folder()).deleted().values())[::-1] if view.editor else []


@router.get("/pages")
async def pages(
    view: CurrentView, paging: CurrentPaging, q: api.PageWords = "", source: str = "", changed: bool = False
) -> Response:
    found = await api.list_pages(view.context, paging, q, source, changed)
    return view.render("pages", found=found, paging=paging, q=q, source=source, changed=changed)


@router.get("/pages/{id}")
async def page(view: CurrentView, id: str) -> Response:
    found = await api.get_page(view.context, id)
    document, history = await as_html(found.markdown, found.title), await history_of(view, id)
    return view.render("page", page=found, document=document, history=history)


@router.get("/alerts")
async def alerts(view: CurrentView, paging: CurrentPaging, watch: str = "") -> Response:
    store, catalogue = view.context.store, view.context.catalogue
    found = await api.list_alerts(view.context, paging, watch)
    return view.render(
        "alerts",
        found=found,
        translated=await view.translated(alert.title for alert in found.items),
        folded=await Alerts(store).folded_into(found.items),
        refusing=[row for row in await channel_health(store, catalogue) if row.error],
        stranded=await stranded(store, catalogue),
        silences=list(silences(catalogue, await SourceStates(store).all())),
        deleted=await _deleted(view),
        paging=paging,
        watch=watch,
    )


@router.get("/alerts/{id}/files/{number}")
async def alert_file(view: CurrentView, id: str, number: int) -> Response:
    """Always as a download, since a site chose what is in it."""
    files = [file for alert in await Alerts(view.context.store).get([id]) for file in alert.files]
    path = Path(files[number]["path"]) if 0 <= number < len(files) else None
    if not path or not path.is_file():
        raise HTTPException(404, Translatable("The file has been moved, or another machine saved it."))
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")
