"""The connection that MONGO_URI leads to, and the base of the classes that each keep one kind of record."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import fields
from functools import wraps
from inspect import isasyncgenfunction, iscoroutinefunction
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pymongo import AsyncMongoClient, IndexModel, ReturnDocument, WriteConcern
from pymongo.asynchronous.collection import AsyncCollection
from pymongo.asynchronous.database import AsyncDatabase
from pymongo.errors import BulkWriteError, ConfigurationError, InvalidName, OperationFailure, PyMongoError

from hotspider.config.options import Options
from hotspider.errors import HotspiderError
from hotspider.storage.compression import COLLECTION_OPTIONS, create_collection
from hotspider.storage.mongod import PrivateMongod

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

FORMAT = {"_id": "format"}
"""Finds the record of `meta` that has the version."""

T = TypeVar("T", bound="DataclassInstance")
C = TypeVar("C")
Document = dict[str, Any]
StoreFailure = PyMongoError
"""Catch this to survive any trouble with the database."""

_DUPLICATE_KEY = 11000
_OUT_OF_MEMORY = 292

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


class StoreError(HotspiderError, PyMongoError):
    """The database cannot be used, in words for the user."""


class NewerFormatError(StoreError):
    """A later release wrote this database."""


def only_duplicates(error: BulkWriteError) -> bool:
    """Whether a bulk write failed only in that some of its documents were already there."""
    codes = {problem["code"] for problem in error.details["writeErrors"]}
    return codes == {_DUPLICATE_KEY} and not error.details.get("writeConcernErrors")


def as_record(kind: type[T], document: Document) -> T:
    """The dataclass `kind`, made of those of the document's fields that it has. Its `id` is the `_id`."""
    given = {**document, "id": document.get("_id")}
    return kind(**{one.name: given[one.name] for one in fields(kind) if one.name in given})


async def insert_new(collection: AsyncCollection[Document], documents: list[Document]) -> bool:
    """Insert those whose `_id` is free, and tell whether all were."""
    try:
        if documents:
            await collection.insert_many(documents, ordered=False)
    except BulkWriteError as error:
        if not only_duplicates(error):
            raise
        return False
    return True


async def in_memory(aggregate: Callable[..., Awaitable[C]], *arguments: Any, **options: Any) -> C:
    """For every pipeline with `$group`.

    conda-forge's mongod is a debug build, which uses the disk if it may, and then needs 524 MB free.
    """
    try:
        return await aggregate(*arguments, allowDiskUse=False, **options)
    except OperationFailure as error:
        if error.code != _OUT_OF_MEMORY:
            raise
        return await aggregate(*arguments, allowDiskUse=True, **options)


class Repository:
    """Reads and writes one kind of record, as in `await Pages(store).count("blog")`.

    Each public method first connects and makes the indexes, if that has not been done.
    """

    indexes: ClassVar[Mapping[str, list[IndexModel]]] = {}
    """By collection."""

    def __init__(self, store: "Store") -> None:
        self.store = store

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if not name.startswith("_") and (iscoroutinefunction(method) or isasyncgenfunction(method)):
                setattr(cls, name, _opening_first(method))

    @property
    def db(self) -> AsyncDatabase[Document]:
        return self.store.database


def _opening_first(method: Callable[..., Any]) -> Callable[..., Any]:
    async def call(self: Repository, *arguments: Any, **keywords: Any) -> Any:
        await self.store.open(type(self))
        return await method(self, *arguments, **keywords)

    async def iterate(self: Repository, *arguments: Any, **keywords: Any) -> AsyncIterator[Any]:
        await self.store.open(type(self))
        async with aclosing(method(self, *arguments, **keywords)) as values:
            async for value in values:
                yield value

    return wraps(method)(iterate if isasyncgenfunction(method) else call)


R = TypeVar("R", bound=Repository)


class Store:
    """Connects on first use, and starts the private mongod if no MONGO_URI is set."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.name = options.named_database
        """The database's name. Connecting may change it: see `choose_database`."""
        self.is_restoring = False
        self.migrates = True
        """Whether connecting brings the data of an earlier release up to date."""
        self._mongod = PrivateMongod(options)
        self._db: AsyncDatabase[Document] | None = None
        self._indexed: set[type[Repository]] = set()
        self._opening = asyncio.Lock()
        self._failure: tuple[float, StoreError] | None = None

    def __str__(self) -> str:
        uri = self.options.mongo_uri
        # Neither the credentials nor the options, which can hold a key's password.
        place = re.sub(r"(?<=://).*@|^[^/]*@", "", uri).partition("?")[0] if uri else None
        return f"{self.name} at {place or f'the private mongod in {self._mongod.folder}'}"

    @property
    def database(self) -> AsyncDatabase[Document]:
        if self._db is None:
            raise StoreError("The connection to MongoDB has been closed.")
        return self._db

    async def open(self, kind: type[Repository]) -> None:
        """Connect, and make the indexes of that kind of record. Call it to learn early of any trouble."""
        if kind not in self._indexed:
            async with self._opening:
                if self._db is None:
                    self._db = await self._connect_unless_just_failed()
                if kind not in self._indexed:
                    for collection, indexes in kind.indexes.items():
                        if options := COLLECTION_OPTIONS.get(collection):
                            await create_collection(self._db, collection, options)
                        await self._db[collection].create_indexes(indexes)
                    self._indexed.add(kind)

    async def close(self) -> None:
        if self._db is not None:
            await self._db.client.close()
        self._db = None
        self._indexed.clear()
        self._mongod.leave()

    def explain(self, error: StoreFailure) -> str:
        """What went wrong, without the driver's dump of its topology."""
        if isinstance(error, StoreError):
            return str(error)
        code = error.code if isinstance(error, OperationFailure) else None
        if code == LOGIN_REFUSED:
            return (
                f"MongoDB ({self}) refused the login. Check the user and password in MONGO_URI. "
                "If the user was made in another database, name that one there, as in ?authSource=admin."
            )
        if code == UNAUTHORIZED and "@" not in (self.options.mongo_uri or ""):
            return f"MongoDB ({self}) needs a login. Put it in MONGO_URI: mongodb://user:password@host/."
        if code == UNAUTHORIZED:
            return (
                f"MongoDB ({self}) accepted the login, but the user lacks rights to `{self.name}`. "
                "Give it the role readWrite there, or set MONGO_DATABASE to a database that it may use."
            )
        if not self.options.mongo_uri and self._mongod.was_stopped:
            return "The private mongod was stopped. This process is waiting for `hotspider db start`."
        reason = re.split(r" \(configured timeouts|, Timeout: |, full error", str(error))[0]
        return f"MongoDB ({self}) is not available: {reason}."

    async def _connect_unless_just_failed(self) -> AsyncDatabase[Document]:
        """Callers that queued behind a failed attempt share its result, and wait no longer."""
        if self._failure and time.monotonic() - self._failure[0] < 1:
            raise self._failure[1]
        try:
            return await self._connect()
        except StoreError as error:
            self._failure = (time.monotonic(), error)
            raise

    async def _connect(self) -> AsyncDatabase[Document]:
        try:
            uri = self.options.mongo_uri or await asyncio.to_thread(self._mongod.join)
            client = make_client(uri, self.options)
        except HotspiderError as error:
            raise StoreError(str(error)) from None
        try:
            db = durable(await choose_database(client, self.options), await client.admin.command("hello"))
            self.name = db.name
            await self._check_format(db)
        except PyMongoError as error:
            await client.close()
            raise error if isinstance(error, StoreError) else StoreError(self.explain(error)) from None
        return db

    async def _check_format(self, db: AsyncDatabase[Document]) -> None:
        from hotspider.storage.migrations import latest_format, migrate  # which is built on this module

        latest = latest_format()
        record = await db.meta.find_one(FORMAT) or await db.meta.find_one_and_update(
            FORMAT,
            {"$setOnInsert": {"version": latest}},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
        if record and record["version"] > latest:
            raise NewerFormatError(
                f"The database {self} has format {record['version']}, and this release reads up to "
                f"{latest}. Upgrade hotspider, or set MONGO_DATABASE to another name."
            )
        if record and record.get("restoring") and not self.is_restoring:
            raise StoreError(
                f"A restore into {self} has not finished. If it was killed, repeat `hotspider db restore`."
            )
        if record and record["version"] < latest and self.migrates:
            connected = Store(self.options)  # this one stays closed to its callers meanwhile
            connected.name, connected._db = db.name, db
            await migrate(connected)


@asynccontextmanager
async def open_store(options: Options) -> AsyncIterator[Store]:
    """A store for the length of a command. Any database trouble inside becomes a `StoreError`."""
    store = Store(options)
    try:
        yield store
    except PyMongoError as error:
        raise StoreError(store.explain(error)) from None
    finally:
        await store.close()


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
