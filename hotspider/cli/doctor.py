"""`hotspider doctor`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table
from rich.text import Text

from hotspider.cli.output import JsonFlag, console, plain, print_json
from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.config.files import Described
from hotspider.config.options import Options
from hotspider.config.values import split_at_commas
from hotspider.errors import UsageError

if TYPE_CHECKING:
    from hotspider.health.doctor import Finding

_STYLES = {"ok": "green", "untried": "dim", "warning": "yellow", "failed": "red"}


def doctor(
    names: Annotated[
        list[str] | None, typer.Argument(help="Only these sources and watches. Default: the enabled ones.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", "-t", help="Only the lists that a crawl of these tags runs.")
    ] = None,
    send: Annotated[bool, typer.Option("--send", help="Send a test message to each channel.")] = False,
    timeout: Annotated[float, typer.Option(min=0.1, help="The seconds to wait for the sources.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """Try the sources, database, browser, proxies and channels, and say what to do about each fault.

    The report holds no secret. Example: hotspider doctor > report.txt
    """
    from hotspider.fetching.runtime import run
    from hotspider.health.doctor import examine

    options = Options.from_environment()
    catalogue = load_catalogue(options.config_dir)
    chosen = _choose(catalogue, names or [], set(split_at_commas(*tag or ())))
    with console(stderr=True).status(f"Checking. The sources have {timeout:g} s to answer."):
        findings = run(examine(options, catalogue, chosen, seconds=timeout, send=send))
    if as_json:
        print_json(findings)
    else:
        _show(findings)
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)


def _choose(catalogue: Catalogue, names: list[str], tags: set[str]) -> list[Described]:
    if names:
        return [catalogue.find(name) for name in dict.fromkeys(names)]
    lists = [one for one in catalogue.lists.values() if one.runs_for(tags)]
    if tags and not lists:
        raise UsageError(f"No list that can run has the tag {' or '.join(sorted(tags))}.")
    others: list[Described] = [] if tags else [*catalogue.sites.values(), *catalogue.watches.values()]
    return [*lists, *(one for one in others if one.enabled)]


def _show(findings: list["Finding"]) -> None:
    screen, order = console(), list(_STYLES)
    sources = sorted(
        (one for one in findings if one.part == "source"), key=lambda one: order.index(one.status)
    )
    for group in ([one for one in findings if one.part != "source"], sources):
        grid = Table.grid(
            Column(no_wrap=True), Column(overflow="fold"), Column(overflow="fold"), padding=(0, 2)
        )
        for one in group:
            name = one.name if one.part == "source" else f"{one.part}: {one.name}"
            words = Text(plain(one.message)).append(plain(one.advice and f"\n{one.advice}"), "cyan")
            grid.add_row(Text(one.status, _STYLES[one.status]), plain(name), words)
        if group:
            screen.print(grid)
            screen.line()
    screen.print(_summary(sources))


def _summary(sources: list["Finding"]) -> str:
    from hotspider.health.doctor import UNREACHED

    counts = Counter(one.status for one in sources)
    summary = f"Sources: {counts['ok']} ok, {counts['warning']} with a warning, {counts['failed']} failed."
    if len(sources) > 1 and all(one.cause in UNREACHED for one in sources):
        summary += " None was reached, so check this machine's connection, or set HTTPS_PROXY."
    return summary
