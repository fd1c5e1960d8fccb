"""`hotspider check` and `hotspider schema`."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from hotspider.cli.output import JsonFlag, plain, print_json
from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.config.options import Options
from hotspider.config.problems import Problem
from hotspider.errors import UsageError


def check(
    names: Annotated[list[str] | None, typer.Argument(help="Only these sources. Default: all.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Validate the config files, and fetch nothing. Example: hotspider check github"""
    catalogue = load_catalogue(Options.from_environment().config_dir)
    problems = catalogue.problems
    if names:
        problems = list(dict.fromkeys(problem for name in names for problem in catalogue.problems_of(name)))
        for name in names:
            if not catalogue.problems_of(name):
                catalogue.find(name)
    for warning in (*catalogue.warnings, *_unusable_channels(catalogue)):
        if not names or warning.name in names:
            print(plain(f"warning: {warning}"), file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(problems)
    else:
        for problem in problems:
            print(plain(problem))
        kinds = {"list": {*catalogue.lists}, "site": {*catalogue.sites}, "watch": {*catalogue.watches}}
        counts = [_count(len(found.intersection(names or found)), kind) for kind, found in kinds.items()]
        print(f"{catalogue.location}: {', '.join(counts)}; {_count(len(problems), 'problem')}.")
    if problems:
        raise typer.Exit(UsageError.exit_status)


def schema() -> None:
    """Print the JSON Schema of config files. Example: hotspider schema > spiders_config/schema.json"""
    from hotspider.config.schema import schema_text

    sys.stdout.buffer.write(schema_text().encode())


def _unusable_channels(catalogue: Catalogue) -> Iterator[Problem]:
    """These are only warnings, since the environment here may not be the crawl's."""
    for name, watch in catalogue.watches.items():
        for index, template in enumerate(watch.notify):
            from hotspider.watches.channels.channel import Channel

            if fault := Channel(template).fault():
                yield catalogue.problem_at(name, ("notify", index), fault)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 'es' if noun == 'watch' else 's'}"
