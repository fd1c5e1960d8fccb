"""The buttons of the editor's page. Each answers with a whole page, of which the script takes parts."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse, JSONResponse

from hotspider.config.lists import ListSource
from hotspider.config.problems import BadFile
from hotspider.config.watches import Watch
from hotspider.config.writing import changed, keys_of
from hotspider.editing import inert, pointing
from hotspider.editing.pages import PageCopy
from hotspider.editing.pointing import rows_of
from hotspider.editing.refusals import EditRefused
from hotspider.editing.validation import as_problems
from hotspider.errors import HotspiderError
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import StoreFailure
from hotspider.watches.trials import try_channels
from hotspider.web.context import CurrentEditor
from hotspider.web.dashboard.drafts import EditorState, PostedDraft

router = APIRouter()

Shown = dict[str, Any]
_FIRST_CRAWL_SECONDS = 15


@router.post("/draft/{action}")
async def act(draft: PostedDraft, action: str) -> Response:
    if action not in _ACTIONS:
        raise HTTPException(404)
    shown: Shown = {}
    try:
        draft.apply_controls()
        with as_problems(draft.name):
            shown = await _ACTIONS[action](draft)
    except HotspiderError as error:
        draft.note(error)
    return JSONResponse(shown) if "next" in shown else draft.render(**shown)


@router.get("/draft/copy/{id}")
async def page_copy(editor: CurrentEditor, id: str) -> Response:
    headers = {"Content-Security-Policy": inert.POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(await editor.copies.as_html(id), headers=headers)


async def _preview(draft: EditorState) -> Shown:
    config = await draft.config()
    if isinstance(config, Watch) and not (config.match or config.sources or config.tags):
        return {}  # everything of every source, which nobody who is about to type a keyword means
    shown: Shown = {"config": config}
    if isinstance(config, ListSource) and (copy := draft.editor.copies.get(draft.given("copy"))):
        shown["outlined"] = await asyncio.to_thread(_row_numbers, config, copy)
    # Each pause in typing asks for a preview, and gives up the one before. Its requests must stop too.
    work = asyncio.create_task(draft.editor.preview(config))
    leaving = asyncio.ensure_future(draft.view.request.receive())
    try:
        done, _ = await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        return shown | {"preview": work.result()} if work in done else {}
    finally:
        work.cancel()
        leaving.cancel()


async def _switch(draft: EditorState) -> Shown:
    """From the form to YAML, or back if the text has no mistake."""
    if draft.is_yaml:
        await draft.validated()
    draft.is_yaml = not draft.is_yaml
    return {}


async def _choose(draft: EditorState) -> Shown:
    draft.text = pointing.with_reading(draft.text, keys_of(draft.given("choice")))
    return {}


async def _drop_column(draft: EditorState) -> Shown:
    draft.text = changed(draft.text, ("fields", draft.given("choice")), None)
    return {}


async def _show_page(draft: EditorState) -> Shown:
    text = _at_pasted_address(draft)
    try:
        source = await draft.open_list(text)
    except BadFile:  # it has no rows yet
        source = await draft.open_list(pointing.with_reading(text, {"format": "feed"}))
    copy_id = await draft.editor.copies.take(source)
    return {"copy_id": copy_id, "copy": draft.editor.copies[copy_id]}


async def _point(draft: EditorState) -> Shown:
    copy, column, element = (
        draft.editor.copies[draft.given("copy")],
        draft.given("column"),
        draft.given("choice"),
    )
    pointed = int(element[:9]) if element.isdecimal() else draft.given("example")
    if pointed == "":
        raise EditRefused("Click a text on the page, or type it.")
    if column == "title":
        draft.text = await asyncio.to_thread(pointing.with_title, _at_pasted_address(draft), copy, pointed)
        return {}
    with suppress(BadFile):
        if _at_pasted_address(draft) == draft.text:
            source, name = await draft.open_list(), column or draft.given("column-name")
            draft.text = await asyncio.to_thread(
                pointing.with_column, draft.text, source, copy, name, pointed
            )
            return {}
    raise EditRefused("That is outside the rows of the list. Choose a title first.")


async def _test(draft: EditorState) -> Shown:
    watch = (await draft.validated(draft.with_new_channels())).sources[0]
    if not (isinstance(watch, Watch) and watch.notify):
        raise EditRefused("Choose a channel and paste its address first.")
    return {"tested": await try_channels(watch, draft.view.say("This is a test message from hotspider."))}


async def _save(draft: EditorState) -> Shown:
    view, name = draft.view, (await draft.file()).name
    config = (await draft.editor.save(name, draft.with_new_channels(), draft.version)).sources[0]
    if isinstance(config, Watch):
        return {"next": view.url("/alerts", saved=name)}
    if config.enabled and isinstance(config, ListSource):
        await draft.editor.crawls.wait(name, _FIRST_CRAWL_SECONDS)
        with suppress(StoreFailure):
            state = await SourceStates(view.context.store).get(name)
            if state.last_success and not state.failures:
                return {"next": view.url(f"/boards/{name}", saved=name)}
    return {"next": view.url("/sources", saved=name)}


def _at_pasted_address(draft: EditorState) -> str:
    """Discovery may have moved on to the page's feed or API, but people point at the page."""
    pasted, moved = draft.given("pasted"), draft.given("moved")
    return (
        changed(draft.text, ("url",), pasted)
        if moved and keys_of(draft.text).get("url") == moved
        else draft.text
    )


def _row_numbers(source: ListSource, copy: PageCopy) -> list[int]:
    root = copy.parse()
    rows = set(rows_of(source, root))
    return [number for number, element in enumerate(inert.numbered(root)) if element in rows]


_ACTIONS: dict[str, Callable[[EditorState], Awaitable[Shown]]] = {
    "preview": _preview,
    "switch": _switch,
    "choose": _choose,
    "drop-column": _drop_column,
    "show-page": _show_page,
    "point": _point,
    "test": _test,
    "save": _save,
}
