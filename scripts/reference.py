"""docs/reference/commands.md, from the commands and the settings themselves."""

import re

import typer

from hotspider.cli.main import COMMANDS, build_app
from hotspider.config.options import Options

INTRODUCTION = """\
# Commands and settings

`hotspider COMMAND --help` prints what is here, and `hotspider --version` the version. `scrapy crawl` and its
arguments are in [Crawling](../crawling.md). The exit status is 0 when done, 1 when nothing worked, and 2 for
bad usage or, from `check`, a bad config.

## Settings

Each is an environment variable and a Scrapy setting.
[Extending](../extending.md#scrapy-settings) lists Scrapy's own.

"""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def commands(group=None, prefix="hotspider"):
    """Each command by its full name, subcommands included."""
    group = group or typer.main.get_command(build_app(list(COMMANDS)))
    found = {}
    for name, command in group.commands.items():
        found[f"{prefix} {name}"] = command
        if hasattr(command, "commands"):
            found |= commands(command, f"{prefix} {name}")
    return found


def is_option(parameter):
    return parameter.opts[0].startswith("-")


def spelling(parameter):
    if is_option(parameter):
        value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
        return ", ".join(reversed(parameter.opts)) + value
    word = (parameter.metavar or parameter.name.upper()).strip("[].") + ("…" if parameter.nargs == -1 else "")
    return word if parameter.required else f"[{word}]"


def default(value):
    return f"`{value}`" if value else ""


def section(name, command):
    summary, *example = re.split(r"\s+Example: |, as in: ", command.help)
    usage = " ".join([name, *(spelling(one) for one in command.params if not is_option(one))])
    parts = [f"### `{usage}`\n", f"{summary.rstrip('.')}.\n", *(f"```sh\n{line}\n```\n" for line in example)]
    rows = [[f"`{spelling(one)}`", default(one.default), one.help or ""] for one in command.params]
    return "\n".join([*parts, table(["Argument", "Default", "Meaning"], rows)] if rows else parts)


def command_reference():
    settings = [
        [
            f"`{field.alias}`",
            "" if field.default_factory else default(field.default),
            field.description or "",
        ]
        for field in Options.model_fields.values()
    ]
    sections = [section(name, command) for name, command in commands().items()]
    return "\n".join(
        [INTRODUCTION + table(["Setting", "Default", "Meaning"], settings), "## Commands\n", *sections]
    )
