"""Atom feeds of a list, a watch and the stories."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from lxml import etree
from lxml.builder import ElementMaker

from hotspider.items import utc_now
from hotspider.parsing.urls import web_url
from hotspider.storage.alerts import Alerts
from hotspider.storage.articles import Articles
from hotspider.storage.llm import Answers
from hotspider.stories.reading import top_stories
from hotspider.text.summaries import shortened
from hotspider.text.translation import Language, translate
from hotspider.trends.lists import lists_at
from hotspider.trends.scope import check_source, recent_period
from hotspider.web.api.parameters import ChosenSources, Limit
from hotspider.web.api.trends import MinSources
from hotspider.web.context import FRESH_STORIES, Context, CurrentContext
from hotspider.web.dashboard.documents import as_html
from hotspider.web.envelope import xml_text

_NAMESPACE = "http://www.w3.org/2005/Atom"
_LONGEST_ARTICLE = 100_000
_ATOM = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE})


class AtomResponse(Response):
    media_type = "application/atom+xml"


router = APIRouter(prefix="/feeds", tags=["feeds"], default_response_class=AtomResponse)


@dataclass(slots=True)
class _Item:
    """`id` and `at` do not change as it moves on a list, so that a reader shows it once."""

    id: str
    at: datetime
    title: str
    url: str | None
    text: str
    summary: str | None = None
    entry: str | None = None
    """The one whose article is its full text."""
    html: str | None = None


Full = Annotated[bool, Query(description="Carry the full text of each entry whose article is stored.")]
Lang = Annotated[Language | None, Query(description="Use the titles that your model has translated into it.")]


@router.get("/events.atom", dependencies=FRESH_STORIES)
async def events_feed(
    request: Request,
    context: CurrentContext,
    sources: ChosenSources,
    min_sources: MinSources = 1,
    limit: Limit = 30,
    full: Full = False,
    lang: Lang = None,
) -> Response:
    """The hottest stories of the last 24 hours."""
    period = await recent_period(context.store)
    items = [
        _Item(
            f"event:{story.id}",
            story.first_seen,
            story.headline(lang or ""),
            f"{request.base_url}stories/{story.id}",
            "\n".join(f"{entry.source} #{entry.best_rank}: {entry.title}" for entry in story.entries),
            story.summary_in(lang) if lang else story.summary,
            teller.id if (teller := story.teller(lang or "")) else None,
        )
        for story in await top_stories(
            context.store, period, sources=sources, min_sources=min_sources, limit=limit
        )
    ]
    await _complete(context, items, full=full, lang=lang)
    return _feed(request, "hotspider stories", "", items)


@router.get("/boards/{source:path}.atom")
async def board_feed(
    request: Request,
    context: CurrentContext,
    source: str,
    limit: Limit = 50,
    full: Full = False,
    lang: Lang = None,
) -> Response:
    """The entries at the top of one list."""
    await check_source(context.store, source, context.catalogue)
    items = [
        _Item(
            f"entry:{entry.id}",
            entry.first_seen,
            entry.title,
            entry.url,
            f"{source} #{entry.rank}",
            entry.summary,
            entry.id,
        )
        for hot_list in await lists_at(context.store, [source], limit=limit)
        for entry in hot_list.entries
    ]
    config = context.catalogue.lists.get(source)
    await _complete(context, items, full=full, lang=lang)
    return _feed(request, (config and config.title) or source, f"boards/{quote(source)}", items)


@router.get("/watches/{name}.atom")
async def watch_feed(
    request: Request,
    context: CurrentContext,
    name: str,
    limit: Limit = 50,
    full: Full = False,
    lang: Lang = None,
) -> Response:
    """One watch's latest alerts."""
    watch = context.catalogue.watches.get(name)
    alerts = await Alerts(context.store).newest(name, limit=limit)
    if not watch and not alerts:
        raise HTTPException(404, f"There is no watch `{name}`.")
    items = [
        _Item(
            f"alert:{alert.id}",
            alert.seen_at,
            alert.title,
            alert.url,
            "\n".join(filter(None, [alert.excerpt, alert.news])) or alert.source,
            alert.summary,
            alert.entry,
        )
        for alert in alerts
    ]
    await _complete(context, items, full=full, lang=lang)
    return _feed(request, (watch and watch.title) or name, f"alerts?watch={quote(name)}", items)


async def _complete(context: Context, items: list[_Item], *, full: bool, lang: Language | None) -> None:
    store = context.store
    articles = (
        await Articles(store).texts((one.entry for one in items if one.entry), "markdown") if full else {}
    )
    translated = await Answers(store).translations((one.title for one in items), lang) if lang else {}
    for item in items:
        if markdown := articles.get(item.entry or ""):
            item.html = str(await as_html(shortened(markdown, _LONGEST_ARTICLE), item.title))
        if lang and (text := translated.get(item.title)):
            item.title = translate(
                lang, "{text} (translated from: {original})", {"text": text, "original": item.title}
            )


def _feed(request: Request, title: str, page: str, items: list[_Item]) -> Response:
    feed = _ATOM.feed(
        _ATOM.id(f"urn:hotspider:{quote(request.url.path.lstrip('/'))}"),
        _ATOM.title(xml_text(title)),
        _ATOM.updated(_stamp(max((item.at for item in items), default=utc_now()))),
        _ATOM.author(_ATOM.name("hotspider")),
        _ATOM.link(href=f"{request.base_url}{page}"),
        *map(_entry, items),
    )
    return AtomResponse(etree.tostring(feed, encoding="utf-8", xml_declaration=True))


def _entry(item: _Item) -> etree._Element:
    text = "\n\n".join(filter(None, [item.summary, item.text]))
    entry = _ATOM.entry(
        _ATOM.id(f"urn:hotspider:{item.id}"),
        _ATOM.title(xml_text(item.title), type="text"),
        _ATOM.updated(_stamp(item.at)),
        _ATOM.content(xml_text(item.html or text), type="html" if item.html else "text"),
    )
    if item.summary:
        entry.append(_ATOM.summary(xml_text(item.summary), type="text"))
    if url := item.url and web_url(item.url):
        entry.append(_ATOM.link(href=url))
    return entry


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")
