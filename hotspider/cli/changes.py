"""`hotspider changes`: how crawled pages have changed."""

from typing import Annotated

import typer
from rich.text import Text

from hotspider.cli.output import JsonFlag, console, plain, print_json
from hotspider.config.options import Options
from hotspider.storage.page_changes import marked_lines
from hotspider.storage.pages import Pages
from hotspider.storage.store import open_store

_LINE_STYLES = {"+": "green", "-": "red"}


async def changes(
    text: Annotated[
        str, typer.Argument(help="Only pages with these words in their URL, title or text.")
    ] = "",
    source: Annotated[str | None, typer.Option(help="Only this site.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many pages.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Show the diffs of the pages that changed last. Example: hotspider changes pricing"""
    options = Options.from_environment()
    async with open_store(options) as store:
        pages = await Pages(store).search(text, [source] if source else None, changed=True, limit=limit)
    if as_json:
        print_json({name: page[name] for name in ("source", "url", "title", "changes")} for page in pages)
        return
    screen = console()
    if not pages:
        screen.print("No such page has changed since it was first stored.")
    for page in pages:
        screen.print(Text(plain(page["title"]), "bold"), plain(page["url"]))
        for change in reversed(page["changes"]):
            when = f"{change['at'].astimezone(options.zone):%Y-%m-%d %H:%M}"
            screen.print(f"{when} The page is gone." if change.get("gone") else when, style="dim")
            for parts in marked_lines(plain(change["diff"])):
                words = ((text, "bold reverse" if is_changed else "") for text, is_changed in parts)
                screen.print(Text.assemble("  ", *words), style=_LINE_STYLES.get(parts[0][0][:1]))
        screen.print()
