"""A page as a document to read, reading any address so, and forgetting what a source has stored."""

import asyncio
from functools import cache
from typing import Any

from fastapi import APIRouter, Request, Response
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from hotspider.errors import SourceError
from hotspider.pages.forgetting import Forgetting
from hotspider.pages.reading import read_page
from hotspider.reports.wording import is_web_url
from hotspider.web.api.pages import Address
from hotspider.web.context import CurrentEditor, form_of
from hotspider.web.dashboard.view import CurrentView

router = APIRouter()

_OUTWARD = 'target="_blank" rel="noopener noreferrer nofollow"'
_MAX_FORM = 20_000


@router.get("/read")
async def read(view: CurrentView, url: Address = "") -> Response:
    if not url.strip():
        return view.render("read", url="")
    try:
        page = await read_page(view.context.fetcher, url, public_only=not view.context.allow_private)
    except SourceError as error:
        return view.render("read", 502, url=url, fault=view.explain(error))
    return view.render("read", url=url, page=page, document=await as_html(page.markdown, page.title))


@router.get("/forget/{source}")
async def ask_to_forget(view: CurrentView, editor: CurrentEditor, source: str, url: str = "") -> Response:
    plan = await Forgetting.plan(view.context.store, view.context.catalogue, source, url or None)
    return view.render("forget", plan=plan, url=url, is_done=False)


@router.post("/forget/{source}")
async def forget(request: Request, view: CurrentView, editor: CurrentEditor, source: str) -> Response:
    """If the pattern was edited after the counting, it only counts again."""
    form = await form_of(request, _MAX_FORM)
    url = form.get("url", [""])[0]
    plan = await Forgetting.plan(view.context.store, view.context.catalogue, source, url or None)
    if is_done := form.get("counted") == [url]:
        await plan.carry_out()
    return view.render("forget", plan=plan, url=url, is_done=is_done)


async def as_html(markdown: str, title: str) -> Markup:
    """A site wrote it, so its HTML stays text, links lead only to the web, and no picture is loaded."""

    def render() -> Markup:
        tokens = _renderer().parse(markdown)
        if tokens and tokens[0].type == "heading_open":
            heading = "".join(part.content for part in tokens[1].children or ())
            tokens = tokens[3:] if heading == title else tokens
        for token in tokens:
            token.attrs.pop("style", None)  # a column's alignment, which our own policy would block
        return Markup(_renderer().renderer.render(tokens, _renderer().options, {}))

    return await asyncio.to_thread(render)


@cache
def _renderer() -> MarkdownIt:
    def link(_: Any, tokens: Any, at: int, options: Any, state: dict[str, bool]) -> str:
        url = tokens[at].attrs["href"]
        state["is_in_link"] = True
        return f'<a href="{escape(url)}" {_OUTWARD}>' if is_web_url(url) else "<a>"

    def link_end(_: Any, tokens: Any, at: int, options: Any, state: dict[str, bool]) -> str:
        state["is_in_link"] = False
        return "</a>"

    def picture(_: Any, tokens: Any, at: int, options: Any, state: dict[str, bool]) -> str:
        url = tokens[at].attrs["src"]
        label = escape(
            "".join(part.content for part in tokens[at].children or ()) or url.rpartition("/")[2][:60]
        )
        if state.get("is_in_link") or not is_web_url(url):
            return f'<span class="picture">{label}</span>'
        return f'<a class="picture" href="{escape(url)}" {_OUTWARD}>{label}</a>'

    renderer = MarkdownIt("js-default")  # CommonMark with tables, and without HTML
    for name, rule in (("link_open", link), ("link_close", link_end), ("image", picture)):
        renderer.add_render_rule(name, rule)
    return renderer
