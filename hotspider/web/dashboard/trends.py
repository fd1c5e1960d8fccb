"""The pages of stories, lists, keywords and search."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from hotspider.storage.sources import SourceStates
from hotspider.trends.history import search
from hotspider.trends.periods import ALL_TIME
from hotspider.web.api import trends as api
from hotspider.web.api.choices import ChosenSources, time_of
from hotspider.web.api.paging import CurrentPaging
from hotspider.web.context import FRESH_STORIES
from hotspider.web.dashboard.chart import rank_chart
from hotspider.web.dashboard.days import ChosenDay
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()


@router.get("/", dependencies=FRESH_STORIES)
async def stories(
    view: CurrentView, paging: CurrentPaging, sources: ChosenSources, day: ChosenDay
) -> Response:
    found = await api.list_events(view.context, paging, sources, day.period)
    return view.render(
        "stories", found=found, paging=paging, day=day, is_behind=view.context.trends.is_behind
    )


@router.get("/stories/{id}", dependencies=FRESH_STORIES)
async def story(view: CurrentView, id: str) -> Response:
    found = await api.get_event(view.context, id)
    if found.id != id:
        return RedirectResponse(f"/stories/{found.id}")
    return view.render("story", story=found, chart=rank_chart(found.ranks, view.zone))


@router.get("/keywords")
async def keywords(view: CurrentView, sources: ChosenSources, day: ChosenDay) -> Response:
    return view.render("keywords", keywords=await view.context.trends.keywords(day.period, sources), day=day)


@router.get("/boards")
async def all_lists(
    view: CurrentView, paging: CurrentPaging, sources: ChosenSources, at: str = ""
) -> Response:
    found = await api.list_boards(view.context, paging, sources, at)
    states = await SourceStates(view.context.store).all()
    return view.render("lists", found=found, paging=paging, at=time_of(at, view.context), states=states)


@router.get("/boards/{source:path}")
async def one_list(view: CurrentView, source: str, at: str = "") -> Response:
    found = await api.get_board(view.context, source, at)
    states = await SourceStates(view.context.store).all()
    return view.render("list", hot_list=found, at=time_of(at, view.context), states=states)


@router.get("/search", dependencies=FRESH_STORIES)
async def search_titles(
    view: CurrentView, paging: CurrentPaging, sources: ChosenSources, day: ChosenDay, q: str = ""
) -> Response:
    period, found = day.period if day.is_chosen else ALL_TIME, []
    if q.strip():
        found = await search(
            view.context.store, q, period, sources=sources, offset=paging.offset, limit=paging.probe
        )
    return view.render("search", found=paging.slice(found), paging=paging, day=day, q=q.strip())
