"""The buttons of the editor's page. Each answers with a whole page, of which the script takes parts."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse, JSONResponse

from hotspider.config.lists import ListSource
from hotspider.config.problems import BadFile
from hotspider.config.sites import SiteSource
from hotspider.config.watches import Watch
from hotspider.config.writing import changed, keys_of
from hotspider.editing import inert, page_parts, pointing
from hotspider.editing.pages import PageCopy
from hotspider.editing.pointing import rows_of
from hotspider.editing.refusals import EditRefused
from hotspider.editing.validation import as_problems
from hotspider.errors import HotspiderError, SourceError
from hotspider.parsing.markup import text_of
from hotspider.parsing.prices import price_text
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import StoreFailure
from hotspider.text.translation import Language
from hotspider.watches.trials import try_channels
from hotspider.web.context import CurrentEditor
from hotspider.web.dashboard.drafts import EditorState, PostedDraft

router = APIRouter()

Shown = dict[str, Any]
_FIRST_CRAWL_SECONDS = 15
_UNDOABLE = ("choose", "drop-column", "point", "widen", "drop-part")


@router.post("/draft/{action}")
async def act(draft: PostedDraft, action: str) -> Response:
    if action not in _ACTIONS:
        raise HTTPException(404)
    shown: Shown = {}
    try:
        draft.apply_controls()
        with as_problems(draft.name):
            before = draft.text
            shown = await _ACTIONS[action](draft)
        if action in _UNDOABLE and draft.text != before:
            draft.earlier.append(before)
    except HotspiderError as error:
        draft.note(error)
    return JSONResponse(shown) if "next" in shown else draft.render(**shown)


@router.get("/draft/copy/{id}")
async def page_copy(editor: CurrentEditor, id: str) -> Response:
    headers = {"Content-Security-Policy": inert.POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(await editor.copies.as_html(id), headers=headers)


async def _preview(draft: EditorState) -> Shown:
    config, *others = (await draft.validated()).sources
    if _lacks_keyword(draft):
        return {}
    shown: Shown = {"config": config}
    if isinstance(config, ListSource) and (copy := draft.editor.copies.get(draft.given("copy"))):
        shown["outlined"] = await asyncio.to_thread(_row_numbers, config, copy)
    if isinstance(config, SiteSource) and others and isinstance(watch := others[0], Watch):
        shown |= {"needs_price": _needs_price(watch), "follows_fields": watch.follows_fields}
        if (copy := draft.editor.copies.get(draft.given("copy"))) and copy.is_html:
            shown |= await asyncio.to_thread(_chosen_parts, config, copy)
    # Each pause in typing asks for a preview, and gives up the one before. Its requests must stop too.
    work = asyncio.create_task(draft.editor.preview(config))
    leaving = asyncio.ensure_future(draft.view.request.receive())
    try:
        done, _ = await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        return shown | {"preview": work.result()} if work in done else {}
    finally:
        work.cancel()
        leaving.cancel()


def _lacks_keyword(draft: EditorState) -> bool:
    return draft.means_everything() and not (draft.is_yaml or draft.given("everything"))


def _needs_price(watch: Watch) -> bool:
    return watch.price_falls is not None or "price" in watch.changed


async def _check_price(draft: EditorState) -> None:
    """A page that waits for a price, or a stock, that it does not show would stay silent for ever."""
    config, watch = (await draft.validated()).sources
    if not (isinstance(watch, Watch) and watch.follows_fields):
        return
    with suppress(SourceError):
        page = (await draft.editor.preview(config)).page
        if page and _needs_price(watch) and "price" not in page.extra:
            raise EditRefused("No price was found. Choose “The price” above the page, and click it.")
        if page and watch.back_in_stock and "availability" not in page.extra:
            raise EditRefused(
                "This page does not say whether it is in stock. Click the words that tell you so instead."
            )


async def _widen(draft: EditorState) -> Shown:
    await draft.open_page()
    draft.text = await asyncio.to_thread(
        page_parts.widened, draft.text, draft.editor.copies[draft.given("copy")]
    )
    return {}


async def _drop_part(draft: EditorState) -> Shown:
    draft.text = page_parts.without_part(draft.text, draft.given("choice"))
    return {}


async def _undo(draft: EditorState) -> Shown:
    if draft.earlier:
        earlier = draft.earlier.pop()
        draft.text = pointing.with_reading_of(draft.text, earlier)
        if (moved := draft.given("moved")) and keys_of(earlier).get("url") == moved:
            draft.text = changed(draft.text, ("url",), moved)
    return {}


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


async def _as_pasted(draft: EditorState) -> ListSource:
    text = _at_pasted_address(draft)
    try:
        return await draft.open_list(text)
    except BadFile:  # it has no rows yet
        return await draft.open_list(pointing.with_reading(text, {"format": "feed"}))


async def _show_page(draft: EditorState) -> Shown:
    copy_id = await draft.editor.copies.take(await draft.open_page() or await _as_pasted(draft))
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
    if "column" not in draft.posted:
        raise EditRefused(
            "First choose above the page what you are clicking: a title, a date or another column."
        )
    if await draft.open_page():
        text = await asyncio.to_thread(page_parts.with_part, draft.text, copy, column, pointed)
    elif column == "title":
        text = await asyncio.to_thread(
            pointing.with_title, _at_pasted_address(draft), await _as_pasted(draft), copy, pointed
        )
    else:
        text = await _with_column(draft, copy, column or draft.given("column-name"), pointed)
    draft.text = (
        text
        if column == "ignore"
        else await asyncio.to_thread(pointing.with_scripts_for, text, copy, pointed)
    )
    return {}


async def _with_column(draft: EditorState, copy: PageCopy, name: str, pointed: int | str) -> str:
    day_first = {"day": True, "month": False}.get(draft.given("date-order"))
    with suppress(BadFile):
        if _at_pasted_address(draft) == draft.text:
            source = await draft.open_list()
            return await asyncio.to_thread(
                pointing.with_column, draft.text, source, copy, name, pointed, day_first
            )
    raise EditRefused("That is outside the rows of the list. Choose a title first.")


async def _test(draft: EditorState) -> Shown:
    watch = (await draft.validated(draft.with_new_channels())).sources[-1]
    if not (isinstance(watch, Watch) and watch.notify):
        raise EditRefused("Choose a channel and paste its address first.")
    tested = await try_channels(watch, draft.view.say("This is a test message from hotspider."))
    return {"tested": tested, "tested_watch": watch}


async def _save(draft: EditorState) -> Shown:
    view, name = draft.view, (await draft.file()).name
    if _lacks_keyword(draft):
        raise EditRefused("Type a keyword, or tick “Tell me of every new entry”.")
    if keys_of(draft.text).get("kind") == "page" and not draft.is_yaml:
        await _check_price(draft)
    text, keys = draft.with_new_channels(), keys_of(draft.text)
    is_new_watch = keys.get("kind") in ("watch", "page") and not (draft.version or draft.is_yaml)
    if is_new_watch and view.lang != Language.EN and "lang" not in keys:
        text = changed(text, ("lang",), str(view.lang))
    config = (await draft.editor.save(name, text, draft.version)).sources[0]
    if isinstance(config, Watch):
        return {"next": view.url("/alerts", saved=name)}
    if config.enabled and (isinstance(config, ListSource) or config.is_one_page):
        await draft.editor.crawls.wait(name, _FIRST_CRAWL_SECONDS)
        with suppress(StoreFailure):
            state = await SourceStates(view.context.store).get(name)
            if state.last_success and not state.failures:
                section = "boards" if isinstance(config, ListSource) else "history"
                return {"next": view.url(f"/{section}/{name}", saved=name)}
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


def _chosen_parts(source: SiteSource, copy: PageCopy) -> Shown:
    root = copy.parse()
    numbers = {element: number for number, element in enumerate(inert.numbered(root))}
    parts = page_parts.chosen_parts(source, root)
    return {
        "chosen": {
            part: " ".join(map(price_text if part == "price" else text_of, found))
            for part, found in parts.items()
        },
        "outlined": [numbers[one] for part, found in parts.items() if not part.isdecimal() for one in found],
        "ignored": [numbers[one] for part, found in parts.items() if part.isdecimal() for one in found],
    }


_ACTIONS: dict[str, Callable[[EditorState], Awaitable[Shown]]] = {
    "preview": _preview,
    "switch": _switch,
    "undo": _undo,
    "widen": _widen,
    "drop-part": _drop_part,
    "choose": _choose,
    "drop-column": _drop_column,
    "show-page": _show_page,
    "point": _point,
    "test": _test,
    "save": _save,
}
