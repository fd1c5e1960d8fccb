import asyncio
import random

import pytest

from hotspider.storage.entries import Entries
from tests.trends.samples import at, snapshot


def days_of_snapshots():
    chance = random.Random(1)
    return [
        snapshot(source, hours, *chance.sample("abcdefgh", 4), heat=hours)
        for source in ("north", "south")
        for hours in range(0, 60, 5)
    ]


def test_an_entry_sums_up_its_snapshots(db, project):
    for one in (
        snapshot("s", 1, "a", "b"),
        snapshot("s", 2, "b", "c", "a", heat=7),
        snapshot("s", 0, "c", "a"),
    ):
        db.run(db.snapshots.save([one]))
    entry = project.db.entries.find_one({"title": "a"})
    assert (entry["rank"], entry["best_rank"], entry["heat"]) == (3, 1, 7)
    assert (entry["first_seen"], entry["last_seen"]) == (at(0), at(2))


def test_order_repetition_and_rival_workers_change_nothing(db, project):
    snapshots = days_of_snapshots()
    assert db.run(db.snapshots.save(snapshots)) == len(snapshots)
    expected = db.dump("entries"), db.dump("snapshots")
    project.db.entries.delete_many({})
    project.db.snapshots.delete_many({})

    async def race():
        jumbled = random.Random(2).sample(snapshots * 2, 2 * len(snapshots))
        return await asyncio.gather(*(db.snapshots.save(jumbled[start::7]) for start in range(7)))

    assert sum(db.run(race())) == len(snapshots)
    assert (db.dump("entries"), db.dump("snapshots")) == expected


def test_a_save_that_died_halfway_is_repeated(db, monkeypatch):
    absorb = Entries.absorb

    async def absorb_and_die(self, snapshots):
        await absorb(self, snapshots[:1])
        raise ConnectionError

    snapshots = [snapshot("s", 0, "a"), snapshot("s", 1, "b", "a")]
    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(Entries, "absorb", absorb_and_die)
        db.run(db.snapshots.save(snapshots))
    assert db.run(db.snapshots.save(snapshots)) == 2
    assert {entry["title"]: entry["rank"] for entry in db.dump("entries")} == {"a": 2, "b": 1}


def test_the_latest_snapshot_has_every_field(db):
    full = snapshot(
        "s", 1, "a", url="https://a.example/", heat=1.5, published=at(-1), id="7", extra={"by": "x"}
    )
    db.add(full, snapshot("s", 0, "b"))
    assert db.run(db.snapshots.latest("s")) == full
    assert db.run(db.snapshots.latest("other")) is None


def test_awkward_values_are_stored_sensibly_and_stay_data(db, project):
    for hours in (0, 1):
        db.add(snapshot("s", hours, "$rank", "a\ud800\0", heat=2**63, extra={"$a.b\0": 2**63}))
    entry = project.db.entries.find_one({"rank": 1})
    assert (entry["title"], entry["heat"], entry["extra"]) == ("$rank", 2.0**63, {"＄a.b\ufffd": str(2**63)})
    assert project.db.entries.find_one({"rank": 2})["title"] == "a\ufffd\0"


def test_an_oversized_snapshot_is_slimmed_or_refused_and_the_batch_survives(db, caplog):
    titles = [str(number) for number in range(17)]
    bulky = snapshot("bulky", 0, *titles, extra={"text": "x" * 17_000_000})
    hopeless = snapshot("hopeless", 0, *titles, url="x" * 1_000_000)
    db.run(db.snapshots.save([bulky, hopeless, snapshot("fine", 0, "a")]))
    assert db.run(db.snapshots.sources()) == ["bulky", "fine"]
    assert "without `extra`" in caplog.messages[0]
    assert "hopeless" in caplog.messages[1] and "cannot be stored" in caplog.messages[1]


def test_large_entries_from_many_snapshots_can_be_updated_together(db, project):
    for hours in (0, 1):
        db.run(
            db.snapshots.save([snapshot(f"s{n}", hours, "a", extra={"a": "x" * 900_000}) for n in range(20)])
        )
    assert project.db.entries.count_documents({"last_seen": at(1)}) == 20
