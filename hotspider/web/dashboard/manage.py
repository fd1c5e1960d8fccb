"""The pages that start an edit, and the buttons beside each source and watch."""

import asyncio
import difflib
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from hotspider.config.catalogue import Catalogue
from hotspider.config.writing import as_template, changed, config_text
from hotspider.discovery.drafts import draft_lists_at
from hotspider.editing.editor import propose_repair
from hotspider.editing.refusals import EditRefused
from hotspider.errors import HotspiderError
from hotspider.health.watches import watches_using
from hotspider.parsing.urls import web_url
from hotspider.web.context import CurrentEditor
from hotspider.web.dashboard.drafts import EditorState, PostedDraft
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()

_CRAWL_SECONDS = 15
_FIRST_PAGES = 500
_LONGEST_TITLE = 60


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
        if draft.given("kind") == "page":
            return await _new_page(draft, url)
        found = await draft_lists_at(url, draft.editor.fetcher, encoding=draft.given("encoding") or None)
    except HotspiderError as error:
        draft.note(error)
        return draft.view.render("add", draft=draft)
    pasted = as_template(url)
    encoding = {"encoding": draft.given("encoding")} if draft.given("encoding") else {}
    draft.text = found.best.text if found else config_text({"url": pasted, **encoding})
    moved = found.best.keys["url"] if found and found.best.keys["url"] != pasted else ""
    return draft.render(found=found, pasted=pasted, moved=moved)


async def _new_page(draft: EditorState, url: str) -> Response:
    from hotspider.parsing.page import parse_page

    keys = {"kind": "page", "url": as_template(url), "encoding": draft.given("encoding")}
    draft.text = config_text({key: value for key, value in keys.items() if value})
    source = await draft.open_page()
    assert source
    copy = draft.editor.copies[copy_id := await draft.editor.copies.take(source)]
    content = await asyncio.to_thread(parse_page, copy.reply, source)
    if title := content.title[:_LONGEST_TITLE].strip():
        draft.text = changed(draft.text, ("title",), title)
    if await asyncio.to_thread(copy.needs_scripts_for, content.text):
        draft.text = changed(draft.text, ("render",), True)
    return draft.render(copy=copy, copy_id=copy_id)


@router.get("/add/watch")
async def new_watch(view: CurrentView, editor: CurrentEditor, source: str = "") -> Response:
    return EditorState(
        view, editor, config_text({"kind": "watch", **({"sources": [source]} if source else {})})
    ).render()


@router.get("/edit/{name}")
async def edit(view: CurrentView, editor: CurrentEditor, name: str) -> Response:
    draft = await _opened(view, editor, name)
    problems = view.context.catalogue.problems_of(draft.name)
    draft.is_yaml = any(not problem.message.startswith("sources:") for problem in problems)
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
    action: Literal["on", "off", "crawl", "delete", "restore", "purge", "give-up"],
    sure: bool = False,
) -> Response:
    catalogue = view.context.catalogue
    was_watch = _is_watch(name, catalogue)
    if action == "give-up":
        await editor.give_up(name)
        return RedirectResponse("/alerts", 303)
    if action == "purge":
        file = (await editor.folder()).deleted_file(name)
        back = "/alerts" if file.is_watch else "/sources"
        if not sure:
            return view.render("confirm", action=action, name=name, title=file.title, back=back)
        await editor.purge(name)
        return RedirectResponse(back, 303)
    if action == "delete":
        if not sure and (users := watches_using(name, catalogue)):
            title = view.title_of(name)
            return view.render(
                "confirm", action=action, name=name, title=title, watches=users, back="/sources"
            )
        await editor.delete(name)
        return RedirectResponse(view.url("/alerts" if was_watch else "/sources", deleted=name), 303)
    if action == "restore":
        await editor.restore(name)
    elif action == "crawl":
        await editor.crawl_now(name)
        await editor.crawls.wait(name, _CRAWL_SECONDS if name in view.context.catalogue.lists else 1)
    else:
        await editor.turn(name, on=action == "on")
    is_watch = _is_watch(name, await editor.catalogue())
    return RedirectResponse("/alerts" if is_watch else f"/sources#{name}", 303)


def _is_watch(name: str, catalogue: Catalogue) -> bool:
    """One page has a watch too, but is kept under Sources."""
    return name in catalogue.watches and name not in catalogue.sites


async def _opened(view: CurrentView, editor: CurrentEditor, name: str) -> EditorState:
    folder = await editor.folder()
    file = folder.existing(folder.whole_of(name))
    return EditorState(view, editor, file.shown, file.name, file.version)
