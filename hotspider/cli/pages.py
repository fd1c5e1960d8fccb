"""`hotspider read`, `hotspider search` and `hotspider forget`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.padding import Padding
from rich.text import Text

from hotspider.cli import choices
from hotspider.cli.output import JsonFlag, console, plain, print_json
from hotspider.cli.progress import progress_bar
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.errors import HotspiderError, UsageError
from hotspider.pages.choice import PageChoice
from hotspider.pages.forgetting import Forgetting
from hotspider.pages.index import SearchIndex
from hotspider.pages.reading import ReadPage, page_in, read_page, with_title
from hotspider.pages.search import find_pages
from hotspider.storage.pages import Pages
from hotspider.storage.store import open_store
from hotspider.text.keywords import search_words

_FOUND_FIELDS = ("source", "url", "title", "excerpt", "published", "author", "changed_at", "gone")
_SINGULARS = {"entries": "entry", "urls": "known URL"}


def read(
    url: Annotated[str, typer.Argument(help="The address of a page or a PDF.")],
    file: Annotated[
        Path | None,
        typer.Option(help="Read this saved copy of it, and fetch nothing.", exists=True, dir_okay=False),
    ] = None,
    render: Annotated[bool, typer.Option("--render", help="Load it in the browser.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print a page's main content as Markdown. Example: hotspider read https://example.org/post"""
    from hotspider.cli.trial import saved_reply
    from hotspider.fetching import runtime

    if not file and "://" not in url and Path(url).is_file():
        raise UsageError(f"{url} is a file. Give the address that it came from, and then `--file {url}`.")
    page = page_in(saved_reply(file, url)) if file else runtime.run(_fetch(url, render))
    if as_json:
        print_json([page])
    else:
        sys.stdout.buffer.write(f"{plain(with_title(page.title, page.markdown)).rstrip()}\n".encode())


async def search(
    words: Annotated[
        list[str], typer.Argument(metavar="WORDS...", help="A page must have them all. Quote a phrase twice.")
    ],
    source: choices.Sources = None,
    limit: Annotated[int, typer.Option(min=1, help="How many pages.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Find stored pages, best first. Example: hotspider search socket timeout --source docs"""
    options, text = Options.from_environment(), " ".join(words)
    if not (keywords := search_words(text)):
        raise UsageError("Give some words to search for.")
    async with open_store(options) as store:
        choice = await PageChoice.of(store, load_catalogue(options.config_dir), source or ())
        await store.open(Pages)
        with progress_bar("Indexing pages") as show:
            await SearchIndex(store).catch_up(show)
        pages = (await find_pages(store, text, choice, limit=limit)).pages
    if as_json:
        print_json({"id": page["_id"], **{name: page.get(name) for name in _FOUND_FIELDS}} for page in pages)
        return
    screen = console()
    if not pages:
        screen.print("No stored page has all of these words.")
    for page in pages:
        excerpt = Text(plain(page["excerpt"]))
        for start, end in (span for keyword in keywords for span in keyword.spans_in(excerpt.plain)):
            excerpt.stylize("bold", start, end)
        screen.print(Text(plain(page["title"] or page["url"]) + " (gone)" * page["gone"], "bold"))
        screen.print(Text(f"  {plain(page['url'])}", "dim"), soft_wrap=True)
        screen.print(Padding(excerpt, (0, 0, 1, 2)))


async def forget(
    source: Annotated[str, typer.Argument(help="A list or a site. Its file stays.")],
    url: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Only the pages whose URL matches this.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete what is stored of a source. Example: hotspider forget blog --url /drafts/"""
    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir)
    async with open_store(options) as store:
        plan = await Forgetting.plan(store, catalogue, source, url)
        if not plan.holdings.counts:
            print(f"No stored page of {source} matches." if url else f"Nothing of {source} is stored.")
            return
        amount = ", ".join(_counted(name, count) for name, count in plan.holdings.counts.items())
        if not yes:
            print(f"This deletes {amount} of {source}, for good.")
            print("".join(f"  {plain(example)}\n" for example in plan.holdings.examples), end="")
            if not _is_confirmed():
                raise HotspiderError("Nothing was deleted. `--yes` deletes without asking.")
        await plan.carry_out()
    print(f"Deleted {amount} of {source}.")
    if source in catalogue.sites or source in catalogue.lists:
        print(f"A later crawl stores {'them again, unless `deny` excludes them' if url else 'it afresh'}.")


async def _fetch(url: str, render: bool) -> ReadPage:
    from hotspider.fetching.fetcher import open_fetcher

    async with open_fetcher(Options.from_environment()) as fetcher:
        return await read_page(fetcher, url, render=render)


def _counted(name: str, count: int) -> str:
    if count == 1:
        return f"1 {_SINGULARS.get(name, name[:-1])}"
    return f"{count:,} {name.replace('urls', 'known URLs')}"


def _is_confirmed() -> bool:
    try:
        return input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
