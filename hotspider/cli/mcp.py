"""`hotspider mcp`: tools for an AI assistant, on standard input and output."""

import json
import sys
from contextlib import suppress
from typing import Annotated

import typer

from hotspider.config.options import Options


def mcp(
    allow_private: Annotated[
        bool,
        typer.Option("--allow-private", help="Let queries fetch loopback, private and link-local addresses."),
    ] = False,
    show_config: Annotated[
        bool, typer.Option("--config", help="Print the lines to paste into an assistant's settings.")
    ] = False,
) -> None:
    """Let an AI assistant read the stories, lists and comparisons. Example: hotspider mcp --config"""
    from hotspider.fetching import runtime

    options = Options.from_environment()
    if show_config:
        return print(_client_config(options, allow_private=allow_private))
    with suppress(KeyboardInterrupt):
        runtime.run(_serve(options, allow_private=allow_private))
    return None


def _client_config(options: Options, *, allow_private: bool) -> str:
    """An assistant starts us in another folder and without the shell's variables, so these are spelt out."""
    names = (
        "HOTSPIDER_CONFIG_DIR",
        "HOTSPIDER_DATA_DIR",
        "HOTSPIDER_TIMEZONE",
        "HOTSPIDER_MODEL",
        "MONGO_DATABASE",
    )
    settings = {name: str(value) for name, value in options.as_settings().items() if name in names}
    if options.mongo_uri:  # it may hold a password
        settings["MONGO_URI"] = "PASTE YOUR MONGO_URI HERE"
    arguments = ["-m", "hotspider", "mcp", *(["--allow-private"] if allow_private else [])]
    server = {"command": sys.executable, "args": arguments, "env": settings}
    return json.dumps({"mcpServers": {"hotspider": server}}, indent=2, ensure_ascii=False)


async def _serve(options: Options, *, allow_private: bool) -> None:
    from hotspider.mcp.server import build_server
    from hotspider.mcp.tools import Tools
    from hotspider.query.engine import open_engine
    from hotspider.stories.languages.linking import Linking

    async with open_engine(options) as engine:
        refresh = Linking(engine.store).keep_up
        await build_server(Tools(engine, refresh, allow_private=allow_private)).run_stdio_async()
