"""The pages of stories, lists, keywords and search."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from hotspider.storage.sources import SourceStates
from hotspider.trends.history import search
from hotspider.trends.periods import ALL_TIME
from hotspider.trends.stories import top_stories
from hotspider.trends.summary import by_language
from hotspider.trends.threads import related_stories, top_threads, whole_thread
from hotspider.web.api import trends as api
from hotspider.web.api.choices import AnyPeriod, ChosenSources, time_of
from hotspider.web.api.paging import CurrentPaging
from hotspider.web.context import FRESH_STORIES_OR_NOTICE
from hotspider.web.dashboard.chart import rank_chart
from hotspider.web.dashboard.days import ChosenDay
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()

_OF_A_SIDE = 15
_KEPT = ("date", "lang", "theme")


@router.get("/", dependencies=FRESH_STORIES_OR_NOTICE)
async def stories(
    view: CurrentView, paging: CurrentPaging, sources: ChosenSources, day: ChosenDay
) -> Response:
    found = await api.list_threads(view.context, paging, sources, day.period)
    is_linking = await view.context.trends.linking.is_running()
    return view.render("stories", found=found, paging=paging, day=day, is_linking=is_linking)


@router.get("/stories/{id}", dependencies=FRESH_STORIES_OR_NOTICE)
async def story(view: CurrentView, id: str, day: ChosenDay) -> Response:
    found, store = await api.get_event(view.context, id, day.period), view.context.store
    if found.id != id:
        return RedirectResponse(
            view.url(f"/stories/{found.id}", **{name: view.param(name) for name in _KEPT})
        )
    return view.render(
        "story",
        story=found,
        chart=rank_chart(found.ranks, view.zone),
        thread=found.thread and await whole_thread(store, found.thread),
        related=await related_stories(store, found),
    )


@router.get("/threads/{id}", dependencies=FRESH_STORIES_OR_NOTICE)
async def thread(view: CurrentView, id: str) -> Response:
    return view.render("thread", thread=await api.get_thread(view.context, id))


@router.get("/languages", dependencies=FRESH_STORIES_OR_NOTICE)
async def languages(view: CurrentView, day: ChosenDay) -> Response:
    store, linking = view.context.store, view.context.trends.linking
    return view.render(
        "languages",
        day=day,
        chinese=await top_threads(store, day.period, limit=_OF_A_SIDE, only="zh"),
        english=await top_threads(store, day.period, limit=_OF_A_SIDE, only="en"),
        both=await top_stories(
            store,
            day.period,
            min_sources=2,
            limit=_OF_A_SIDE,
            keep=lambda one: len(by_language(one.in_period)) > 1,
        ),
        is_linking=await linking.is_running(),
        lacks_model=await linking.lacks_model(),
    )


@router.get("/keywords", dependencies=FRESH_STORIES_OR_NOTICE)
async def keywords(view: CurrentView, sources: ChosenSources, day: ChosenDay) -> Response:
    period, found = await view.context.trends.keywords(day.period, sources)
    return view.render("keywords", keywords=found, day=day, period=period)


@router.get("/boards")
async def all_lists(
    view: CurrentView, paging: CurrentPaging, sources: ChosenSources, day: ChosenDay, at: str = ""
) -> Response:
    at = at or day.last_moment
    found = await api.list_boards(view.context, paging, sources, at)
    states = await SourceStates(view.context.store).all()
    return view.render("lists", found=found, paging=paging, at=time_of(at, view.context), states=states)


@router.get("/boards/{source:path}")
async def one_list(view: CurrentView, source: str, day: ChosenDay, at: str = "") -> Response:
    at = at or day.last_moment
    found = await api.get_board(view.context, source, at)
    states = await SourceStates(view.context.store).all()
    return view.render("list", hot_list=found, at=time_of(at, view.context), states=states)


@router.get("/search", dependencies=FRESH_STORIES_OR_NOTICE)
async def search_titles(
    view: CurrentView,
    paging: CurrentPaging,
    sources: ChosenSources,
    day: ChosenDay,
    asked: AnyPeriod,
    q: str = "",
) -> Response:
    period, found = day.period if day.is_chosen and asked == ALL_TIME else asked, []
    if q.strip():
        found = await search(
            view.context.store, q, period, sources=sources, offset=paging.offset, limit=paging.probe
        )
    return view.render(
        "search", found=paging.slice(found), paging=paging, day=day, period=period, q=q.strip()
    )
