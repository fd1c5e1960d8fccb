"""`hotspider try`: show what a source gives, and store nothing."""

import re
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar
from urllib.parse import unquote

import typer
from rich.table import Column

from hotspider.cli.output import JsonFlag, console, plain, print_json, table
from hotspider.config.catalogue import load_catalogue
from hotspider.config.lists import ListSource
from hotspider.config.options import Options
from hotspider.config.sites import SiteSource
from hotspider.errors import HotspiderError, SourceError, UsageError
from hotspider.health.responses import check_row_count, check_status
from hotspider.items import Entry, utc_now
from hotspider.lists.kept_responses import failure_path, keep_failure, last_failure
from hotspider.lists.reading import ReadingError, read_list
from hotspider.messages import Reply
from hotspider.parsing.decoding import collapse
from hotspider.parsing.fields import as_text
from hotspider.parsing.rows import extract

if TYPE_CHECKING:
    from hotspider.fetching.fetcher import Fetches

T = TypeVar("T")

_TEXT_SHOWN = 400
_NON_ASCII_ESCAPES = re.compile(r"(%[C-F][0-9A-F](%[89AB][0-9A-F])+)+")


def try_source(
    name: Annotated[str, typer.Argument(help="A list or a site.")],
    file: Annotated[Path | None, typer.Option(help="Read this saved response instead of the site.")] = None,
    param: Annotated[list[str] | None, typer.Option(help="A list's param, as NAME=VALUE.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what a source gives, and why. Stores nothing. Example: hotspider try github --file saved.html"""
    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir)
    source = catalogue.find(name)
    for typo in (one for one in catalogue.warnings if f"{name}.".startswith(f"{one.name}.")):
        console(stderr=True).print(plain(f"warning: {typo}"), soft_wrap=True)
    if isinstance(source, SiteSource):
        _try_site(source, file, options, as_json)
    elif isinstance(source, ListSource):
        _try_list(source, file, _params(source, param or []), options, as_json)
    else:
        raise UsageError(f"{name} is a watch: try it with `hotspider watch`.")


def _params(source: ListSource, pairs: list[str]) -> dict[str, str]:
    params = {name: value for name, _, value in (pair.partition("=") for pair in pairs)}
    if not (all("=" in pair for pair in pairs) and params.keys() <= source.params.keys()):
        raise UsageError(
            f"--param takes NAME=VALUE. {source.name} has: {', '.join(source.params) or 'none'}."
        )
    return params


def _try_list(
    source: ListSource, file: Path | None, params: dict[str, str], options: Options, as_json: bool
) -> None:
    if file:
        source = source.model_copy(update={"params": {**source.params, **params}})
        entries, explanation = _read_saved(source, file, options)
    else:
        try:
            reading = with_fetcher(options, lambda fetcher: read_list(source, fetcher, params=params))
        except ReadingError as error:
            raise HotspiderError(plain(f"{error}\n{_keep(error.reply, source, options)}")) from None
        entries, explanation = reading.entries, reading.explanation
        if reading.needs_browser:
            explanation.append("It was read in the browser.")
    if as_json:
        print_json(entries)
    else:
        print_entries(entries, source, options)
    console(stderr=as_json).print(plain("\n".join(explanation)), soft_wrap=True)


def _read_saved(source: ListSource, file: Path, options: Options) -> tuple[list[Entry], list[str]]:
    url = "http://localhost/"  # only a base for relative links, should the URL need a secret or a param
    with suppress(SourceError):
        context = source.template_context()
        url = context.mask(context.render_url(source.url, {"page": source.paging and source.paging.start}))
    # The kept response also knows its charset and final URL.
    is_kept = file.absolute() == failure_path(options, source.name)
    reply = (is_kept and last_failure(options, source.name)) or saved_reply(file, url)
    extraction = extract(source, reply, utc_now())
    if source.follow:
        extraction.hints.append("A file holds no answers to `follow`, so those fields are missing.")
    try:
        check_row_count(source, extraction)
    except SourceError as error:
        raise HotspiderError(plain(error)) from None
    return extraction.entries, extraction.explanation


def _keep(reply: Reply, source: ListSource, options: Options) -> str:
    if not (path := keep_failure(options, source.name, reply)):
        return ""
    return f"The response is kept. After an edit: hotspider try {source.name} --file {shlex.quote(str(path))}"


def print_entries(entries: list[Entry], source: ListSource, options: Options) -> None:
    rows = [
        {
            "title": entry.title,
            "heat": None if entry.heat is None else f"{entry.heat:,}",
            "url": entry.url and _NON_ASCII_ESCAPES.sub(lambda escapes: unquote(escapes[0]), entry.url),
            "published": entry.published and f"{entry.published.astimezone(options.zone):%Y-%m-%d %H:%M}",
            "id": None if entry.id == entry.url else entry.id,
            **entry.extra,
        }
        for entry in entries
    ]
    names = dict.fromkeys(
        name
        for name in ("title", "heat", *source.field_names)
        if any(row.get(name) is not None for row in rows)
    )
    if source.format == "feed":  # they would squeeze out the rest; --json has them
        names = dict.fromkeys(name for name in names if name in ("title", "url", "published", *source.fields))
    columns = [Column(name, justify="right" if name == "heat" else "left", overflow="fold") for name in names]
    shown = table(Column("#", justify="right"), *columns)
    for entry, row in zip(entries, rows, strict=True):
        cells = ("" if row.get(name) is None else as_text(row[name])[:_TEXT_SHOWN] for name in names)
        shown.add_row(str(entry.rank), *map(plain, cells))
    console().print(shown)


def _try_site(source: SiteSource, file: Path | None, options: Options, as_json: bool) -> None:
    from hotspider.parsing.page import parse_page

    url = source.start_urls[0]
    if file:
        reply = saved_reply(file, url)
    else:
        from hotspider.sites.requests import first_page_request

        request = first_page_request(source)
        reply = with_fetcher(options, lambda fetcher: fetcher.fetch(request))
        check_status(reply)
    page = parse_page(reply, source)
    shown = {
        "url": reply.url,
        "title": page.title,
        "text": page.text,
        "markdown": page.markdown,
        "published": page.published,
        "author": page.author,
        "extra": page.extra,
        "links": list(page.links),
    }
    if as_json:
        print_json([shown])
        return
    facts = table("field", Column("value", overflow="fold"))
    links = f"{len(page.links)}, such as {' '.join(list(page.links)[:3])}" if page.links else "0"
    values = {
        "url": reply.url,
        "title": page.title,
        **page.extra,
        "links": links,
        "text": collapse(page.text),
    }
    for name, value in values.items():
        facts.add_row(name, plain(as_text(value)[:_TEXT_SHOWN]))
    console().print(facts)
    for name in source.fields.keys() - {"title", *page.extra}:
        print(plain(page.field_warnings.get(name, f"`{name}` has no value on this page.")))
    if page.looks_like_shell:
        print("The page is little but scripts: it needs `render: true` or `render: auto`.")


def saved_reply(file: Path, url: str) -> Reply:
    try:
        return Reply(url=url, body=file.expanduser().read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None


def with_fetcher(options: Options, work: Callable[["Fetches"], Awaitable[T]]) -> T:
    from hotspider.fetching.fetcher import open_fetcher
    from hotspider.fetching.runtime import run

    async def fetch() -> T:
        async with open_fetcher(options) as fetcher:
            return await work(fetcher)

    return run(fetch())
