"""`hotspider db`: the private mongod, and backups."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hotspider.cli.output import output_file
from hotspider.cli.progress import progress_bar
from hotspider.config.options import Options
from hotspider.errors import UsageError
from hotspider.storage.backups import Backups, Restores
from hotspider.storage.mongod import PrivateMongod
from hotspider.storage.store import Store, open_store

app = typer.Typer(help="Back up or restore the database, or show, start or stop the private MongoDB.")


@app.callback(invoke_without_command=True)
def describe(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    options = Options.from_environment()
    print(f"Database: {Store(options)}")
    if options.mongo_uri:
        print("MONGO_URI is set, so the private mongod is not used.")
        if options.named_database != options.mongo_database:
            print("If your data is already in the database `hotspider`, that one is used instead.")
    elif address := PrivateMongod(options).uri():
        print(f"It is running. Connect with: mongosh '{address}/{options.mongo_database}'")
    else:
        print("It is stopped, and starts by itself when needed. `hotspider db start` keeps it up.")


@app.command()
def start() -> None:
    """Start the private MongoDB and keep it up, for mongosh and other clients."""
    print(PrivateMongod(Options.from_environment()).pin())


@app.command()
def stop() -> None:
    """Stop the private MongoDB."""
    print("Stopped." if PrivateMongod(Options.from_environment()).stop() else "It was not running.")


@app.command()
def uri() -> None:
    """Print its connection string, starting it for a few minutes if it is stopped."""
    print(PrivateMongod(Options.from_environment()).join())


@app.command()
async def backup(
    file: Annotated[Path, typer.Argument(help="It is replaced only by a whole backup.", dir_okay=False)],
) -> None:
    """Write the whole database to one file. Crawls may go on. Example: hotspider db backup monday.backup"""
    from hotspider.stories.grouping import LEASE

    async with open_store(Options.from_environment()) as store:
        with output_file(file, may_compress=False) as stream, progress_bar("Backing up") as show:
            count = await Backups(store, show).write(stream, LEASE)
    print(f"Wrote {count:,} documents of {store} to {file}.", file=sys.stderr)


@app.command()
async def restore(
    file: Annotated[Path, typer.Argument(help="Made by `hotspider db backup`.")],
    send_waiting: Annotated[
        bool,
        typer.Option(
            "--send-waiting", help="Still send the alerts that were waiting, since the original never will."
        ),
    ] = False,
) -> None:
    """Read a backup into an empty database. Example: hotspider db restore monday.backup"""
    if not file.is_file():
        raise UsageError(f"{file} is not a file.")
    async with open_store(Options.from_environment()) as store:
        with progress_bar("Restoring") as show:
            restored = await Restores(store).read(file, show, keep_waiting=send_waiting)
    print(f"Restored {restored.documents:,} documents into {store}.")
    if restored.given_up:
        print(
            f"Alerts that were waiting when the backup was made: {restored.given_up:,}. They are stored, but "
            "will not be sent or acted on, as the original may have done that. "
            "If it has not, restore into a new database with --send-waiting."
        )
