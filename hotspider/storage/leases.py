"""Named leases: one worker at a time, by MongoDB's atomic updates and by its clock alone."""

import asyncio
import math
import re
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pymongo import DeleteOne, IndexModel, ReturnDocument, UpdateMany, UpdateOne

from hotspider.storage.clock import following_clock, is_ahead_of_server
from hotspider.storage.store import Document, Repository, StoreError, StoreFailure
from hotspider.storage.together import by_ids, together

_WISH_SECONDS = 2
_ASK_EVERY = 0.2
_FORGET_AFTER = 3 * 86400
_FOLLOW_CLOCK = following_clock("until", "used_until", "wanted_until", "rest_until")


@dataclass(frozen=True)
class Grant:
    """What the previous holder of a host's lease left behind."""

    idle: float
    """Seconds since it last can have been used."""
    rest: float
    """Seconds for which it must still rest."""
    backoff: float
    gap: float
    """Seconds that its last request asked to be left after it."""


class LeaseLost(StoreError):
    """Another worker may be doing the work now."""


def _in(seconds: float) -> dict[str, Any]:
    return {"$add": ["$$NOW", round(seconds * 1000)]}


def _update(changes: Document) -> list[Document]:
    return [_FOLLOW_CLOCK, {"$replaceWith": {"$mergeObjects": ["$$ROOT", changes, {"now": "$$NOW"}]}}]


class Leases(Repository):
    """A lease's `until` is the last moment at which its holder may use it, or did."""

    indexes = {"leases": [IndexModel("until", expireAfterSeconds=_FORGET_AFTER)]}

    async def take(self, name: str, owner: str, seconds: float, *, team: str | None = None) -> Grant | None:
        """Take a lease if it is free. Else ask its holder for it, unless that is one of our `team`."""
        is_teammates = {"$and": [team is not None, {"$eq": ["$team", {"$literal": team}]}]}
        is_mine = {"$eq": ["$owner", owner]}
        is_free = {"$or": [{"$not": ["$owner"]}, {"$lte": ["$until", "$$NOW"]}]}
        is_my_turn = {"$or": [{"$eq": ["$wanted_by", owner]}, {"$lte": ["$wanted_until", "$$NOW"]}]}
        taken = {
            "owner": owner,
            "team": {"$literal": team},
            "until": _in(seconds),
            "used_until": "$until",
            "wanted_by": None,
            "wanted_until": None,
        }
        wanted = {"wanted_by": owner, "wanted_until": _in(_WISH_SECONDS)}
        branches = [
            {"case": is_mine, "then": {"until": _in(seconds), "team": {"$literal": team}}},
            {"case": {"$and": [is_free, is_my_turn]}, "then": taken},
            {"case": {"$and": [{"$not": [is_teammates]}, is_my_turn]}, "then": wanted},
        ]
        change = {"$switch": {"branches": branches, "default": {}}}
        lease = await self._change((name, _update(change)))
        if not lease or lease.get("owner") != owner:
            return None
        now, used_until = lease["now"], lease.get("used_until")
        return Grant(
            idle=(now - used_until).total_seconds() if used_until else _FORGET_AFTER,
            rest=((lease.get("rest_until") or now) - now).total_seconds(),
            backoff=lease.get("backoff", 0.0),
            gap=lease.get("gap", 0.0),
        )

    @together
    async def _change(self, updates: list[tuple[str, list[Document]]]) -> list[Document | None]:
        """Each lease as it is afterwards. Its `now` is the time of its last change."""
        leases = self.db.leases
        if len(updates) == 1:  # one round trip is enough
            name, update = updates[0]
            after = ReturnDocument.AFTER
            return [
                await leases.find_one_and_update({"_id": name}, update, upsert=True, return_document=after)
            ]
        await leases.bulk_write([UpdateOne({"_id": name}, update, upsert=True) for name, update in updates])
        return await by_ids(leases, [name for name, _ in updates])

    async def renew(self, names: Collection[str], owner: str, seconds: float) -> dict[str, bool]:
        """The leases that are still ours, and whether another worker is asking for each."""
        return await self._renew((list(names), owner, seconds))

    @together
    async def _renew(self, holders: list[tuple[list[str], str, float]]) -> list[dict[str, bool]]:
        await self.db.leases.bulk_write(
            [
                UpdateMany({"_id": {"$in": names}, "owner": owner}, _update({"until": _in(seconds)}))
                for names, owner, seconds in holders
            ]
        )
        found = self.db.leases.find(
            {"_id": {"$in": [name for names, _, _ in holders for name in names]}},
            {"owner": True, "wanted": {"$gt": ["$wanted_until", "$$NOW"]}},
        )
        wanted = {(lease["_id"], lease.get("owner")): lease["wanted"] async for lease in found}
        return [
            {name: wanted[name, owner] for name in names if (name, owner) in wanted}
            for names, owner, _ in holders
        ]

    async def release(self, owner: str, left: Mapping[str, Grant]) -> None:
        """Give up leases, each with what its next holder must know. Their rests are stored already."""
        updates = [
            UpdateOne(
                {"_id": name, "owner": owner},
                _update(
                    {
                        "owner": None,
                        "until": _in(-min(one.idle, 86400)),
                        "backoff": one.backoff,
                        "gap": one.gap,
                    }
                ),
            )
            for name, one in left.items()
        ]
        await self.db.leases.bulk_write(updates, ordered=False)

    async def rest(self, name: str, seconds: float) -> None:
        """Record at once that a host must rest, so that a crash cannot lose it."""
        later = {"$max": ["$rest_until", _in(seconds)]}
        await self.db.leases.update_one({"_id": name}, _update({"rest_until": later}))

    async def holders(self, prefix: str) -> int:
        """How many leases whose names start so are held now."""
        named = {"$regex": f"^{re.escape(prefix)}"}
        alive = {"$and": [{"$gt": ["$until", "$$NOW"]}, {"$not": [is_ahead_of_server("$now")]}]}
        return await self.db.leases.count_documents({"_id": named, "owner": {"$ne": None}, "$expr": alive})

    @asynccontextmanager
    async def hold(self, name: str, seconds: float = 15, *, guards: bool = True) -> AsyncIterator[bool]:
        """Gives True to one worker at a time, and keeps the lease alive meanwhile.

        If the lease runs out or is taken over, the block that it `guards` is cancelled, with `LeaseLost`.
        """
        owner, asked_at = uuid.uuid4().hex, asyncio.get_running_loop().time()
        if not await self.take(name, owner, seconds, team=name):
            yield False
            return
        expiry = asyncio.timeout_at(asked_at + seconds if guards else None)
        renewal = asyncio.create_task(self._keep(name, owner, seconds, expiry))
        insisting = asyncio.create_task(cancel_again(asyncio.current_task(), expiry, seconds / 4))
        try:
            async with expiry:
                yield True
        except TimeoutError:
            if not expiry.expired():
                raise
            raise LeaseLost(f"The lease `{name}` could not be renewed, so its work was stopped.") from None
        finally:
            renewal.cancel()
            insisting.cancel()
            if not expiry.expired():
                with suppress(StoreFailure):  # it will lapse
                    await self._delete(DeleteOne({"_id": name, "owner": owner}))

    @together
    async def _delete(self, deletions: list[DeleteOne]) -> list[None]:
        await self.db.leases.bulk_write(deletions)
        return [None] * len(deletions)

    @asynccontextmanager
    async def wait_for(
        self, name: str, *, patience: float = math.inf, is_wanted: Callable[[], Awaitable[bool]] | None = None
    ) -> AsyncIterator[bool]:
        """Like `hold`, but waits its turn. Gives False after `patience` seconds, or once it is not wanted."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + patience
        while True:
            async with self.hold(name, self.store.options.lease) as held:
                if held or clock() >= deadline or (is_wanted and not await is_wanted()):
                    yield held
                    return
            await asyncio.sleep(_ASK_EVERY)

    async def _keep(self, name: str, owner: str, seconds: float, expiry: asyncio.Timeout) -> None:
        while not is_cancelled():
            await asyncio.sleep(seconds / 4)
            asked_at = asyncio.get_running_loop().time()
            with suppress(StoreFailure):  # the next try may still be in time
                if expiry.when() is None:
                    await self.take(name, owner, seconds, team=name)
                    continue
                is_ours = await self.renew([name], owner, seconds)
                if expiry.expired() or is_cancelled():
                    return
                expiry.reschedule(asked_at + seconds if is_ours else asked_at)


def is_cancelled() -> bool:
    """The condition of any endless loop that uses the store, which could otherwise outlive its `cancel()`.

    Before Python 3.12, `asyncio.wait_for` loses a cancellation that comes with its result; pymongo uses it.
    """
    task = asyncio.current_task()
    return bool(task and task.cancelling())


async def cancel_again(task: asyncio.Task[Any] | None, timeout: asyncio.Timeout, seconds: float) -> None:
    """Keep cancelling a task that goes on after its timeout. Cancel this when the task leaves that block."""
    while task:
        was_expired = timeout.expired()  # the first cancellation gets a whole interval to clean up
        await asyncio.sleep(seconds)
        if was_expired:
            task.cancel()
            task.uncancel()  # so that the timeout still takes the cancellation for its own
