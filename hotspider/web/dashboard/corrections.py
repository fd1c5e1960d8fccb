"""The buttons by which an editor corrects a story, and the page that finds a story to join it with."""

import re
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from hotspider.stories import corrections
from hotspider.stories.reading import BriefStory, find_stories, whole_story
from hotspider.stories.threads import related_stories
from hotspider.trends.scope import ALL_TIME
from hotspider.web.api.trends import get_event
from hotspider.web.context import CurrentEditor, form_of
from hotspider.web.dashboard.trends import ChosenDay
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()

_STORY_ID = re.compile(r"\b[0-9a-f]{20}\b")
_LONGEST_FORM = 100_000
_MOST_FOUND = 20


@router.get("/stories/{id}/join")
async def choose_other(
    view: CurrentView, editor: CurrentEditor, id: str, day: ChosenDay, q: str = ""
) -> Response:
    story, store = await get_event(view.context, id, day.period), view.context.store
    found: list[BriefStory]
    if pasted := _STORY_ID.search(q):
        found = [one] if (one := await whole_story(store, pasted[0])) else []
    elif q.strip():
        found = await find_stories(store, q, ALL_TIME, limit=_MOST_FOUND)
    else:
        found = await related_stories(store, story)
    return view.render("join", story=story, found=[one for one in found if one.id != story.id], q=q)


@router.post("/stories/{id}/{action}")
async def correct(
    request: Request,
    view: CurrentView,
    editor: CurrentEditor,
    id: str,
    action: Literal["join", "keep-apart", "take-out"],
) -> Response:
    store, form = view.context.store, await form_of(request, _LONGEST_FORM)
    other = form.get("other", [""])[0]
    if action == "join":
        id = await corrections.join(store, id, other, by="editor")
    elif action == "keep-apart":
        await corrections.keep_apart(store, id, other, by="editor")
    else:
        await corrections.take_out(store, id, form.get("entry", []), by="editor")
    return RedirectResponse(view.url(f"/stories/{id}", date=view.param("date")) + "#corrections", 303)
