"""A page's history: a chart of each of its numbers, and what is being ignored, with the way to undo that."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from hotspider.config.writing import changed, keys_of
from hotspider.errors import Translatable
from hotspider.parsing.urls import url_key, web_url
from hotspider.storage.frontier import url_id
from hotspider.storage.page_changes import Ignored
from hotspider.storage.pages import Pages
from hotspider.storage.store import Document
from hotspider.web.context import CurrentEditor
from hotspider.web.dashboard.view import CurrentView, View

router = APIRouter()

_MOST_CHARTS = 4


@dataclass(frozen=True, slots=True)
class StepChart:
    """A number stays as it is until the visit that finds another. Positions are percentages."""

    name: str
    points: list[tuple[datetime, float]]
    until: datetime

    @property
    def ticks(self) -> list[tuple[float, float]]:
        values = [value for _, value in self.points]
        return [(self._y(value), value) for value in sorted({min(values), max(values)})]

    @property
    def dots(self) -> list[tuple[float, float]]:
        start = self.points[0][0]
        span = (self.until - start).total_seconds() or 1
        return [(round(96 * (at - start).total_seconds() / span, 2), self._y(one)) for at, one in self.points]

    @property
    def path(self) -> str:
        first, *rest = self.dots
        return f"M{first[0]} {first[1]}{''.join(f'H{x}V{y}' for x, y in rest)}H100"

    def _y(self, value: float) -> float:
        values = [one for _, one in self.points]
        low, high = min(values), max(values)
        return round(95 - 90 * (value - low) / (high - low), 2) if high > low else 50


@dataclass(frozen=True, slots=True)
class PageHistory:
    charts: list[StepChart]
    ignored: list[Ignored]
    heeded: list[str]
    """The source's `never_ignore`."""


async def history_of(view: View, page_id: str) -> PageHistory:
    page = await Pages(view.context.store).get(page_id) or {}
    site = view.context.catalogue.sites.get(page.get("source", ""))
    heeded = site.never_ignore if site else []
    return PageHistory(_charts(page), [one for one in _ignored(page) if one["place"] not in heeded], heeded)


@router.get("/history/{name}")
async def watched_page(view: CurrentView, name: str) -> Response:
    """Before its first visit, Sources says how it is doing."""
    if not (site := view.context.catalogue.sites.get(name)):
        raise HTTPException(404, Translatable("There is no such page."))
    key = url_key(web_url(site.start_urls[0]) or "", site.ignore_params, keep_route=bool(site.render))
    is_stored = await Pages(view.context.store).get(page_id := url_id(name, key))
    return RedirectResponse(
        view.url(f"/pages/{page_id}", saved=view.param("saved")) if is_stored else f"/sources#{name}", 303
    )


@router.post("/pages/{id}/ignoring")
async def set_ignoring(
    view: CurrentView, editor: CurrentEditor, id: str, place: str, on: bool = False
) -> Response:
    if not (page := await Pages(view.context.store).get(id)):
        raise HTTPException(404, Translatable("There is no such page."))
    file = (await editor.folder()).existing(page["source"])
    given = keys_of(file.shown).get("never_ignore") or []
    others = [one for one in (given if isinstance(given, list) else [given]) if one != place]
    text = changed(file.shown, ("never_ignore",), (others or None) if on else [*others, place])
    await editor.save(file.name, text, file.version)
    return RedirectResponse(f"/pages/{id}#ignored", 303)


def _ignored(page: Document) -> list[Ignored]:
    return list(page.get("noise", {}).get("ignored", ()))


def _charts(page: Document) -> list[StepChart]:
    numbers: dict[str, list[tuple[datetime, float]]] = {}
    for point in page.get("series", ()):
        for name, value in point["values"].items():
            points = numbers.setdefault(name, [])
            if not points or points[-1][1] != value:
                points.append((point["at"], value))
    return [StepChart(name, points, page["fetched_at"]) for name, points in numbers.items()][:_MOST_CHARTS]
