"""A large generated history: one day of lists that is really imported and grouped, and its copies."""

import json
import random
import sys
import time
from datetime import UTC, datetime, timedelta

from benchmarks.crawls import Installation
from hotspider.storage.entries import entry_id

ROWS = 30
_VISITS_A_DAY = 72
_STORIES_A_VISIT = 12
_OLD_VISITS_KEPT = 6
_HANZI = [chr(code) for code in range(0x4E00, 0x4E00 + 3000)]


def fill(installation: Installation, sources: list[str], entries: int) -> None:
    """Earlier days are copies of the last under other keys, with every sixth of its snapshots."""
    file = installation.folder / "day.jsonl"
    file.write_text("".join(json.dumps(snapshot) + "\n" for snapshot in _one_day(sources)))
    installation.measure(
        time.monotonic(), installation.start(sys.executable, "-m", "hotspider", "import", file)
    )
    db = installation.db
    times = sorted(db.snapshots.distinct("taken_at"))[::_OLD_VISITS_KEPT]
    day = (
        list(db.entries.find()),
        list(db.events.find()),
        list(db.snapshots.find({"taken_at": {"$in": times}})),
    )
    for days_back in range(1, -(-entries // len(day[0]))):
        for collection, documents in zip(
            (db.entries, db.events, db.snapshots), _copy(*day, days_back), strict=True
        ):
            collection.insert_many(documents, ordered=False)


def _one_day(sources: list[str]):
    """A visit brings each list two titles of its own. Stories reach up to 12 lists, and stay longer."""
    chance, now = random.Random(1), datetime.now(UTC)

    def words(count: int) -> str:
        return "".join(chance.choices(_HANZI, k=count))

    lists = {source: {words(14): chance.random() for _ in range(ROWS)} for source in sources}
    for visit in range(_VISITS_A_DAY):
        for _ in range(_STORIES_A_VISIT):
            story, reach = words(12), min(len(sources), 12, int(2 * chance.paretovariate(1.5)))
            for source in chance.sample(sources, reach):
                lists[source][story + words(2)] = chance.random() * reach
        taken_at = now - timedelta(days=1) * (_VISITS_A_DAY - visit) / _VISITS_A_DAY
        for source, hot_list in lists.items():
            hot_list |= {words(14): chance.random() for _ in range(2)}
            titles = sorted(hot_list, key=hot_list.get, reverse=True)[:ROWS]
            lists[source] = {title: hot_list[title] * chance.uniform(0.85, 1) for title in titles}
            rows = [{"rank": rank, "title": title} for rank, title in enumerate(titles, 1)]
            yield {"source": source, "taken_at": taken_at.isoformat(), "entries": rows}


def _copy(entries: list[dict], stories: list[dict], snapshots: list[dict], days_back: int):
    back, mark = timedelta(days_back), f"#{days_back}"
    ids = {entry["_id"]: entry_id(entry["source"], entry["key"] + mark) for entry in entries}

    def earlier(one: dict) -> dict:
        times = {name: one[name] - back for name in ("first_seen", "last_seen")}
        return {**one, **times, "_id": ids[one["_id"]], "days": [day - days_back for day in one["days"]]}

    yield [earlier(one) | {"key": one["key"] + mark, "event": ids[one["event"]]} for one in entries]
    yield [earlier(one) for one in stories]
    yield [
        {
            **one,
            "_id": one["_id"] + mark,
            "taken_at": one["taken_at"] - back,
            "entries": [{**row, "key": row["key"] + mark} for row in one["entries"]],
        }
        for one in snapshots
    ]
