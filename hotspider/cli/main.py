"""The entry point. Only the module of the command that was asked for is imported, to start quickly."""

import gc
import io
import logging
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Any

from hotspider import __version__
from hotspider.errors import HotspiderError

if TYPE_CHECKING:
    import typer

# The command's name, and its function (or Typer group) in hotspider.cli.
COMMANDS = {
    "crawl": "crawl:crawl",
    "top": "lists:top",
    "history": "lists:history",
    "events": "stories:stories",
    "keywords": "stories:keywords",
    "compare": "compare:compare",
    "report": "compare:report",
    "llm": "llm:llm",
    "status": "status:status",
    "doctor": "doctor:doctor",
    "changes": "changes:changes",
    "read": "pages:read",
    "search": "pages:search",
    "forget": "pages:forget",
    "query": "query:query",
    "serve": "serve:serve",
    "mcp": "mcp:mcp",
    "init": "init:init",
    "new": "new:new",
    "repair": "new:repair",
    "reparse": "reparse:reparse",
    "check": "check:check",
    "try": "trial:try_source",
    "schema": "check:schema",
    "watch": "watch:watch",
    "import": "transfer:import_snapshots",
    "export": "transfer:export_snapshots",
    "schedule": "crawl:schedule",
    "db": "db:app",
    "demo": "demo:demo",
}
_QUICK = ("top", "history", "events", "keywords", "compare", "report", "status", "changes", "search")
_PASSES_ARGUMENTS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


def build_app(names: list[str]) -> "typer.Typer":
    import typer

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Follow what is trending on the web, and treat any site as a table.")(lambda: None)
    for name in names:
        module, attribute = COMMANDS[name].split(":")
        command = getattr(import_module(f"hotspider.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            for one in command.registered_commands:
                if one.callback and iscoroutinefunction(one.callback):
                    one.callback = _blocking(f"{name} {one.callback.__name__}", one.callback)
            app.add_typer(command, name=name)
        else:
            register = app.command(name, context_settings=_PASSES_ARGUMENTS_ON if name == "crawl" else None)
            register(_blocking(name, command) if iscoroutinefunction(command) else command)
    return app


def _blocking(name: str, command: Callable[..., Any]) -> Callable[..., Any]:
    """Typer cannot run a command that is `async`."""
    import asyncio

    @wraps(command)
    def run(**arguments: Any) -> Any:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)
        try:
            return asyncio.run(command(**arguments))
        except KeyboardInterrupt:
            print(f"`{name}` was interrupted, and is incomplete. Run it again to finish.", file=sys.stderr)
            raise

    return run


def _interrupt(*_: object) -> None:
    """In place of asyncio's handler, whose cancellation the MongoDB driver can swallow."""
    raise KeyboardInterrupt


def _leave_out_ocsp() -> None:
    """The MongoDB driver imports pyOpenSSL and requests, which is a quarter of a quick command's time."""
    from hotspider.config.options import Options

    with suppress(HotspiderError):  # the command reports it
        if not re.search(r"tls|ssl|\+srv", Options.from_environment().mongo_uri or "", re.IGNORECASE):
            sys.modules.setdefault("pymongo.pyopenssl_context", None)  # type: ignore[arg-type]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a locale may not have the characters of a title
            stream.reconfigure(errors="replace")
    asked = sys.argv[1] if len(sys.argv) > 1 else ""
    # By default, the collector would walk the imported modules again and again.
    gc.set_threshold(1_000_000 if asked in _QUICK else 20_000)
    if asked == "--version":
        print(f"hotspider {__version__}")
        return
    if asked != "crawl":  # there, Scrapy sets up logging
        logging.basicConfig(level=logging.WARNING, format="%(message)s")
    try:
        if asked in _QUICK:
            _leave_out_ocsp()
        build_app([asked] if asked in COMMANDS else list(COMMANDS))(prog_name="hotspider")
    except HotspiderError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or it would walk them all once more as the process ends
