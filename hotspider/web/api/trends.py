"""Lists, history, stories and keywords. Function names are public: they make the OpenAPI operation ids."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from hotspider.errors import Translatable
from hotspider.storage.entries import EntrySummary
from hotspider.storage.snapshots import Snapshots
from hotspider.stories import reading, threads
from hotspider.stories.reading import BriefStory, Story, find_stories
from hotspider.stories.threads import Side, Thread
from hotspider.trends import history, lists
from hotspider.trends.history import EntryHistory
from hotspider.trends.keywords import Keyword
from hotspider.trends.lists import RankedList
from hotspider.trends.scope import check_source
from hotspider.web.api.parameters import (
    AnyPeriod,
    At,
    ChosenSources,
    CurrentPaging,
    RecentPeriod,
    Slice,
    time_of,
)
from hotspider.web.context import FRESH_STORIES_OR_HEADER, CurrentContext

router = APIRouter(tags=["trends"])

MinSources = Annotated[int, Query(ge=1, le=1000, description="Only stories on at least this many sources.")]


@router.get("/boards")
async def list_boards(
    context: CurrentContext,
    paging: CurrentPaging,
    sources: ChosenSources,
    at: At = "",
    top: Annotated[int, Query(ge=1, le=1000, description="The most entries of each list.")] = 10,
) -> Slice[RankedList]:
    """The top of each source's latest snapshot, with each entry's movement since the one before."""
    stored = await Snapshots(context.store).sources()
    names = paging.slice_all(stored if sources is None else [name for name in sources if name in stored], str)
    return Slice(
        await lists.lists_at(context.store, names.items, at=time_of(at, context), limit=top), names.next
    )


@router.get("/boards/{source:path}")
async def get_board(context: CurrentContext, source: str, at: At = "") -> RankedList:
    """One source's whole list."""
    found = await lists.lists_at(context.store, [source], at=time_of(at, context))
    if not found:
        await check_source(context.store, source, context.catalogue)
        raise HTTPException(
            404, Translatable("No snapshot of `{name}` is stored for that time.", name=source)
        )
    return found[0]


@router.get("/history", dependencies=FRESH_STORIES_OR_HEADER)
async def search_history(
    context: CurrentContext,
    paging: CurrentPaging,
    sources: ChosenSources,
    period: AnyPeriod,
    q: Annotated[str, Query(description="Words that the title must all have.")],
) -> Slice[EntrySummary]:
    """Entries by their titles, newest first."""
    found = await history.search(
        context.store, q, period, sources=sources, offset=paging.start, limit=paging.probe
    )
    return paging.slice(found)


@router.get("/history/{id}")
async def get_history(context: CurrentContext, id: str, period: AnyPeriod) -> EntryHistory:
    """One entry's rank and heat over time."""
    found = await history.histories(context.store, [id], period)
    if not found:
        raise HTTPException(404, "There is no such entry.")
    return found[0]


@router.get("/events", dependencies=FRESH_STORIES_OR_HEADER)
async def list_events(
    context: CurrentContext,
    paging: CurrentPaging,
    sources: ChosenSources,
    period: RecentPeriod,
    min_sources: MinSources = 1,
    q: Annotated[str, Query(description="Only stories with a title that has all these words.")] = "",
) -> Slice[BriefStory]:
    """Stories across sources, hottest first. By default, of the 24 hours up to the last snapshot."""
    found = await find_stories(
        context.store,
        q,
        period,
        sources=sources,
        min_sources=min_sources,
        offset=paging.start,
        limit=paging.probe,
    )
    return paging.slice(found)


@router.get("/events/{id}", dependencies=FRESH_STORIES_OR_HEADER)
async def get_event(context: CurrentContext, id: str, period: RecentPeriod) -> Story:
    """One story's whole life, with its rank over time on each source. An entry's id leads to its story.

    The period only chooses its headline, which is the one that it has among that period's stories.
    """
    found = await reading.whole_story(context.store, id, period)
    if not found:
        raise HTTPException(404, Translatable("There is no such story."))
    return found


@router.get("/threads", dependencies=FRESH_STORIES_OR_HEADER)
async def list_threads(
    context: CurrentContext,
    paging: CurrentPaging,
    sources: ChosenSources,
    period: RecentPeriod,
    min_sources: MinSources = 1,
    only: Annotated[Side | None, Query(description="Only subjects that are in this language alone.")] = None,
) -> Slice[Thread]:
    """Subjects, hottest first. Each is the stories of one thread, or a story that stands alone."""
    found = await context.trends.threads(
        period, sources=sources, min_sources=min_sources, only=only, offset=paging.start, limit=paging.probe
    )
    return paging.slice(found)


@router.get("/threads/{id}", dependencies=FRESH_STORIES_OR_HEADER)
async def get_thread(context: CurrentContext, id: str) -> Thread:
    """One running subject, with its stories of all time."""
    if not (found := await threads.whole_thread(context.store, id)):
        raise HTTPException(404, Translatable("There is no such thread."))
    return found


@router.get("/keywords", dependencies=FRESH_STORIES_OR_HEADER)
async def list_keywords(
    context: CurrentContext, paging: CurrentPaging, sources: ChosenSources, period: RecentPeriod
) -> Slice[Keyword]:
    """Terms that burst against their own past."""
    return paging.slice_all((await context.trends.keywords(period, sources))[1], attrgetter("keyword"))
