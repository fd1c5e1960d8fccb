"""`hotspider db`: the private mongod."""

import typer

from hotspider.config.options import Options
from hotspider.storage.mongod import PrivateMongod
from hotspider.storage.store import Store

app = typer.Typer(help="Show, start or stop the private MongoDB.")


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
    """Start it and keep it up, for mongosh and other clients."""
    print(PrivateMongod(Options.from_environment()).pin())


@app.command()
def stop() -> None:
    """Stop it."""
    print("Stopped." if PrivateMongod(Options.from_environment()).stop() else "It was not running.")


@app.command()
def uri() -> None:
    """Print its connection string, starting it for a few minutes if it is stopped."""
    print(PrivateMongod(Options.from_environment()).join())
