"""From MONGO_URI to a database: the client, how long it waits, and which database is the user's."""

import re
from contextlib import suppress
from typing import Any

from pymongo import AsyncMongoClient, WriteConcern
from pymongo.asynchronous.database import AsyncDatabase
from pymongo.errors import ConfigurationError, InvalidName, OperationFailure

from hotspider.config.options import Options
from hotspider.errors import HotspiderError

UNAUTHORIZED = 13
LOGIN_REFUSED = 18

Client = AsyncMongoClient[dict[str, Any]]
Database = AsyncDatabase[dict[str, Any]]

_UNESCAPED_PASSWORD = re.compile(r"[^/]*//[^/?@]*(?:@[^?]*@|:[^/?@]*[/?][^=]*@)")
_ONE_LOCAL_SERVER = re.compile(
    r"mongodb://(?:[^/@]*@)?(?:localhost|127\.[\d.]+|\[::1\]|%2F[^/,]*)(?::\d+)?(?:$|[/?](?!.*replicaSet=))",
    re.IGNORECASE,
)
CHOSEN = {"_id": "named_in_uri"}


def make_client(uri: str, options: Options) -> Client:
    # A replica set usually elects a new primary within 12 s. A server on this machine answers at once.
    wait = 3000 if _ONE_LOCAL_SERVER.match(uri) else 15_000
    defaults: dict[str, Any] = {"serverSelectionTimeoutMS": wait, "socketTimeoutMS": 120_000}
    unsaid = {name: value for name, value in defaults.items() if name.lower() not in uri.lower()}
    try:
        if _UNESCAPED_PASSWORD.match(uri):  # the driver would take a piece of it for a host's name
            raise ValueError
        client = Client(uri, tz_aware=True, appname="hotspider", **unsaid)
        client.get_database(options.named_database)
    except OSError as error:
        reason = (error.strerror or str(error)).rstrip(".")
        raise HotspiderError(f"A TLS file that MONGO_URI names cannot be used: {reason}.") from None
    except (ConfigurationError, InvalidName, ValueError):
        # The driver's message can quote a piece of a malformed password.
        raise HotspiderError(
            "MONGO_URI or MONGO_DATABASE is not valid. Expected mongodb://user:password@host:port/ "
            "with the password percent-encoded, and a name without spaces, dots or slashes."
        ) from None
    return client


async def choose_database(client: Client, options: Options) -> Database:
    """The one that the settings name, unless it is only the URI's and the user's data is in `hotspider`.

    The choice of the URI's is recorded, so that it holds when someone else later fills `hotspider`.
    """
    named, usual = client[options.named_database], client[options.mongo_database]
    if named.name == usual.name:
        return named
    if await _finds(named, "meta", CHOSEN):
        return named
    for collection in ("sources", "snapshots", "frontier"):
        if await _finds(usual, collection, {}):
            return usual
    if await _finds(named, "meta", {}) is None and await _finds(usual, "meta", {}) is not None:
        return usual  # the URI's database only holds the login
    with suppress(OperationFailure):  # the user may only read, or another worker was first
        await named.meta.insert_one(CHOSEN)
    return named


def durable(db: Database, hello: dict[str, Any]) -> Database:
    """The same database, with writes that are on disk before they return, unless the URI says otherwise.

    A cluster does that by default, and asking it for the journal would replace its `w: majority`.
    """
    asked = db.write_concern.document
    is_cluster = "setName" in hello or hello.get("msg") == "isdbgrid"
    if "j" in asked or asked.get("w") == 0 or (is_cluster and not asked):
        return db
    return db.with_options(write_concern=WriteConcern(**asked, j=True))


async def _finds(db: Database, collection: str, query: dict[str, Any]) -> bool | None:
    """None if the user may not look."""
    try:
        return await db[collection].find_one(query, {"_id": True}) is not None
    except OperationFailure as error:
        if error.code != UNAUTHORIZED:
            raise
        return None
