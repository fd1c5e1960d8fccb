"""The button by which a story's page fetches its articles."""

import asyncio

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from hotspider.config.lists import ListSource
from hotspider.lists.articles import ArticleLink, fetch_article, store_outcome
from hotspider.parsing.urls import web_url
from hotspider.storage.articles import Articles
from hotspider.web.api.trends import get_event
from hotspider.web.context import Context, CurrentEditor
from hotspider.web.dashboard.trends import ChosenDay
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()

_MOST = 12
_SECONDS = 30


@router.post("/stories/{id}/articles")
async def fetch_articles(view: CurrentView, editor: CurrentEditor, id: str, day: ChosenDay) -> Response:
    """Those that were never tried come first, best ranked first. Then those that failed are tried again."""
    context = view.context
    story = await get_event(context, id, day.period)
    tried = await Articles(context.store).outcomes(entry.id for entry in story.entries)
    links = [
        ArticleLink(context.catalogue.lists.get(one.source) or _unknown(one.source), one.id, one.title, url)
        for one in sorted(story.entries, key=lambda entry: (entry.id in tried, entry.best_rank))
        if (url := one.url and web_url(one.url)) and "opening" not in tried.get(one.id, ())
    ]
    if reading := [asyncio.create_task(_read(context, link)) for link in links[:_MOST]]:
        done, late = await asyncio.wait(reading, timeout=_SECONDS)
        for task in late:
            task.cancel()
        for task in done:
            task.result()
    return RedirectResponse(view.url(f"/stories/{story.id}", date=view.param("date")), 303)


def _unknown(name: str) -> ListSource:
    """For imported history. It has no host of its own, so every link is a stranger's."""
    return ListSource.model_construct(name=name, url="https://none.invalid/")


async def _read(context: Context, link: ArticleLink) -> None:
    if await Articles(context.store).claim(link.entry, again=True):
        fetching = fetch_article(context.fetcher, link, allow_private=context.allow_private)
        await store_outcome(context.store, link, fetching)
