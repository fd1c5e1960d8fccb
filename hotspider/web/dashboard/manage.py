"""The pages that start an edit, and the buttons beside each source and watch."""

import difflib
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from hotspider.config.writing import as_template, config_text
from hotspider.discovery.drafts import draft_lists_at
from hotspider.editing.editor import propose_repair
from hotspider.editing.refusals import EditRefused
from hotspider.errors import HotspiderError
from hotspider.parsing.urls import web_url
from hotspider.web.context import CurrentEditor
from hotspider.web.dashboard.drafts import EditorState, PostedDraft
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()

_CRAWL_SECONDS = 15
_FIRST_PAGES = 500


@router.get("/add/source")
async def address_box(view: CurrentView, editor: CurrentEditor) -> Response:
    return view.render("add", draft=EditorState(view, editor, ""))


@router.post("/add/source")
async def new_source(draft: PostedDraft) -> Response:
    typed = draft.given("url")
    whole = typed if "://" in typed else f"https://{typed}"
    try:
        if not (url := web_url(whole)):
            raise EditRefused("Expected an address such as `https://example.org/news`.")
        if draft.given("kind") == "site":
            draft.text = config_text({"kind": "site", "start_urls": [url], "max_pages": _FIRST_PAGES})
            return draft.render()
        found = await draft_lists_at(url, draft.editor.fetcher, encoding=draft.given("encoding") or None)
    except HotspiderError as error:
        draft.note(error)
        return draft.view.render("add", draft=draft)
    pasted = as_template(url)
    encoding = {"encoding": draft.given("encoding")} if draft.given("encoding") else {}
    draft.text = found.best.text if found else config_text({"url": pasted, **encoding})
    moved = found.best.keys["url"] if found and found.best.keys["url"] != pasted else ""
    return draft.render(found=found, pasted=pasted, moved=moved)


@router.get("/add/watch")
async def new_watch(view: CurrentView, editor: CurrentEditor, source: str = "") -> Response:
    return EditorState(
        view, editor, config_text({"kind": "watch", **({"sources": [source]} if source else {})})
    ).render()


@router.get("/edit/{name}")
async def edit(view: CurrentView, editor: CurrentEditor, name: str) -> Response:
    draft = await _opened(view, editor, name)
    draft.is_yaml = bool(view.context.catalogue.problems_of(draft.name))
    return draft.render()


@router.post("/edit/{name}/repair")
async def repair(view: CurrentView, editor: CurrentEditor, name: str) -> Response:
    draft = await _opened(view, editor, name)
    before = draft.text
    editor.fetcher.forget()
    try:
        await draft.open_list()
        draft.text = await propose_repair(await draft.validated(), name, editor.fetcher, view.context.store)
    except HotspiderError as error:
        draft.note(error)
        return draft.render(diff=[])
    changes = difflib.unified_diff(before.splitlines(), draft.text.splitlines(), lineterm="")
    return draft.render(diff=[line for line in list(changes)[2:] if not line.startswith("@@")])


@router.post("/edit/{name}/{action}")
async def keep(
    view: CurrentView,
    editor: CurrentEditor,
    name: str,
    action: Literal["on", "off", "crawl", "delete", "restore"],
) -> Response:
    was_watch = name in view.context.catalogue.watches
    if action == "delete":
        await editor.delete(name)
        return RedirectResponse(view.url("/alerts" if was_watch else "/sources", deleted=name), 303)
    if action == "restore":
        await editor.restore(name)
    elif action == "crawl":
        await editor.crawl_now(name)
        await editor.crawls.wait(name, _CRAWL_SECONDS if name in view.context.catalogue.lists else 1)
    else:
        await editor.turn(name, on=action == "on")
    is_watch = name in (await editor.catalogue()).watches
    return RedirectResponse("/alerts" if is_watch else f"/sources#{name}", 303)


async def _opened(view: CurrentView, editor: CurrentEditor, name: str) -> EditorState:
    folder = await editor.folder()
    file = folder.existing(folder.whole_of(name))
    return EditorState(view, editor, file.shown, file.name, file.version)
