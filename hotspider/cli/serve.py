"""`hotspider serve`: the dashboard, the API and the YQL endpoint."""

import asyncio
import signal
import socket
from contextlib import suppress
from typing import Annotated

import typer

from hotspider.cli.output import console
from hotspider.config.options import Options
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store, StoreFailure

_ONLY_READS = "Nobody can edit: HOTSPIDER_TOKEN only reads, and HOTSPIDER_EDIT_TOKEN is not set."


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs HOTSPIDER_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    crawl: Annotated[
        bool, typer.Option("--crawl", help="Also keep every enabled list and site fresh.")
    ] = False,
    allow_private: Annotated[
        bool,
        typer.Option(
            "--allow-private",
            help="Let queries and the editor reach loopback, private and link-local addresses.",
        ),
    ] = False,
    edit: Annotated[
        bool, typer.Option("--edit", help="Let sources and watches be added and changed in the dashboard.")
    ] = False,
) -> None:
    """Serve the dashboard, the REST API and the YQL endpoint.

    Example: hotspider serve --crawl --edit
    """
    from hotspider.editing.folder import with_config_folder
    from hotspider.fetching import runtime
    from hotspider.processes import keep_heap_small
    from hotspider.web.server import listen

    keep_heap_small()
    options = Options.from_environment()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), listen(host, port, options) as listener:
        options = with_config_folder(options) if edit else options
        runtime.run(_serve(options, listener, crawl=crawl, edit=edit, allow_private=allow_private))


async def _serve(
    options: Options, listener: socket.socket, *, crawl: bool, edit: bool, allow_private: bool
) -> None:
    from hotspider.query.engine import open_engine
    from hotspider.web.server import create_app, serve_forever, url_of

    async with open_engine(options) as engine:
        catalogue = await engine.catalogue()
        app = create_app(engine, allow_private=allow_private, edit=edit, crawl=crawl, prepare=True)
        lines = [
            *map(str, catalogue.problems),
            f"Configs: {catalogue.location}",
            f"Database: {engine.store}",
            *([_ONLY_READS] if edit and options.token and not options.edit_token else []),
            f"Serving on {url_of(listener)}/{'?token=...' if options.token else ''}  (Ctrl-C stops it)",
        ]
        console(stderr=True).print("\n".join(lines), soft_wrap=True)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(serve_forever(app, listener))
                if crawl:
                    from hotspider.spiders.forever import crawl_forever

                    group.create_task(crawl_forever(options))
                else:
                    group.create_task(_check_database(engine.store))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None


async def _check_database(store: Store) -> None:
    """The server runs on without it, but says so before a visitor finds out."""
    try:
        await store.open(Snapshots)
    except StoreFailure as error:
        console(stderr=True).print(store.explain(error), soft_wrap=True)
