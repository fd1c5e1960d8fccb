"""`hotspider demo`: the whole product on a made-up local web, with no internet."""

import asyncio
import os
import shlex
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from hotspider.cli.output import console
from hotspider.config.options import Options
from hotspider.demo import lists, web
from hotspider.demo.server import LocalSite
from hotspider.errors import HotspiderError
from hotspider.items import utc_now
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import StoreError, open_store
from hotspider.trends.retention import forget_before

_USUAL_PORT = 8765  # the same in each run, so that the stored pages keep their URLs


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Then show the dashboard, and keep crawling.")
    ] = False,
    port: Annotated[int, typer.Option(help="The dashboard's port.")] = 8000,
) -> None:
    """Crawl a made-up local web into a database of its own. Example: hotspider demo --serve"""
    usual = Options.from_environment()
    own = {"config_dir": usual.data_dir / "demo", "mongo_database": f"{usual.mongo_database}_demo"}
    options = usual.model_copy(update=own)
    environment = {
        **os.environ,
        "HOTSPIDER_CONFIG_DIR": str(own["config_dir"]),
        "MONGO_DATABASE": options.mongo_database,
        "HOTSPIDER_MODEL": "off",  # the demo needs no internet
    }

    def hotspider(*arguments: str) -> int:
        return subprocess.call([sys.executable, "-m", "hotspider", *arguments], env=environment)

    console().print(
        "This is a demo: its sites run on this machine, and every story is made up.", style="bold"
    )
    with closing(_start_web()) as site:
        try:
            web.write_configs(usual.data_dir / "demo", site.url)
        except OSError as error:
            raise HotspiderError(
                f"{error.strerror}: {error.filename}. Set HOTSPIDER_DATA_DIR to a folder of yours."
            ) from None
        with suppress(StoreError):  # the crawl says what is wrong, and still runs
            asyncio.run(_invent_past(options, site.url))
        if status := hotspider("crawl", "trending", "--summary"):
            raise typer.Exit(status)
        hotspider("crawl", "demo_site", "--nolog")
        if serve:
            raise typer.Exit(hotspider("serve", "--crawl", "--allow-private", "--port", str(port)))
    console().print(
        f"\nTo see the dashboard on this data, run: {_own_command()} demo --serve", soft_wrap=True
    )


def _start_web() -> LocalSite:
    try:
        return LocalSite(web.routes(), port=_USUAL_PORT)
    except OSError:
        return LocalSite(web.routes())


async def _invent_past(options: Options, url: str) -> None:
    async with open_store(options) as store:
        # The made-up news repeats, so after an earlier demo none of it would be new.
        await forget_before(store, utc_now())
        await Snapshots(store).save(list(lists.past_snapshots(url, utc_now())), imported=True)


def _own_command() -> str:
    program = Path(sys.argv[0]).absolute()
    if program.stem == "hotspider" and program.is_relative_to(Path.cwd()):
        return shlex.quote(str(program.relative_to(Path.cwd())))
    return "hotspider"
