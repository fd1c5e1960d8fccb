"""Recorded weeks of lists through the health rules: how often they warn, and how many faults they catch."""

import argparse
import gzip
import lzma
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.workspace import REFERENCE
from hotspider.config.catalogue import parse_source
from hotspider.config.lists import ListSource
from hotspider.health.lists import TRUSTED_AFTER, review
from hotspider.items import Entry, Snapshot
from hotspider.lists.identity import value_of
from hotspider.parsing.markup import parse_html, text_of
from hotspider.storage.sources import Usual
from hotspider.trends.history_format import LineReader

FIELDS = ("url", "heat", "published", "id")
SHORT = 5
"""Many of the recorded feeds hold only what was new at each visit, which is most often one row."""
WALLS = (
    ["Sign in", "Create an account"],
    ["登录", "注册", "忘记密码", "帮助中心"],
    ["Get the app to continue"],
    ["Sign in", "Register"],
    ["Checking your browser before you go on to the site"],
    ["Home", "Log in", "Sign up", "Help", "Privacy", "Terms", "Cookies", "About"],
)

Fault = Callable[[list[Entry], random.Random], list[Entry] | None]


def field_lost(entries: list[Entry], chance: random.Random) -> list[Entry] | None:
    had = [name for name in FIELDS if any(value_of(entry, name) is not None for entry in entries)]
    if not had:
        return None
    lost = {chance.choice(had): None}
    return [keyed(replace(entry, **lost)) for entry in entries]


def most_rows_lost(entries: list[Entry], chance: random.Random) -> list[Entry] | None:
    """Anything from one row to just under half of them is left."""
    return copied(entries[: chance.randint(1, (len(entries) - 1) // 2)]) if len(entries) > 2 else None


def heat_zeroed(entries: list[Entry], chance: random.Random) -> list[Entry] | None:
    has_heat = any(entry.heat for entry in entries)
    return [keyed(replace(entry, heat=0)) for entry in entries] if has_heat else None


def some_rows_lost(entries: list[Entry], chance: random.Random) -> list[Entry] | None:
    """Two in five go, as from 50 rows to 30."""
    return copied(entries[: len(entries) * 3 // 5]) if len(entries) >= SHORT else None


def recorded_walls() -> list[list[str]]:
    """The words of the links on real walls. The rules were written without a look at them."""
    pages = (
        parse_html(path.read_text(errors="replace")) for path in sorted(REFERENCE.glob("captures/negative/*"))
    )
    links = (list(dict.fromkeys(filter(None, map(text_of, page.iter("a"))))) for page in pages)
    return list(filter(None, links))


def wall(entries: list[Entry], chance: random.Random, walls: Sequence[list[str]] = WALLS) -> list[Entry]:
    """Its links have every field that the list's rows had, so no missing field gives it away."""
    return [
        keyed(
            replace(entries[0], rank=rank, title=title, url=f"https://wall.example/{rank}", id=f"wall{rank}")
        )
        for rank, title in enumerate(chance.choice(walls), 1)
    ]


TITLES_LOST = "2 in 5 titles lost"
FAULTS: dict[str, Fault] = {
    "a field lost": field_lost,
    "heat turned 0": heat_zeroed,
    "most rows lost": most_rows_lost,
    "2 in 5 rows lost": some_rows_lost,
    TITLES_LOST: some_rows_lost,
    "a wall": wall,
}
if walls := recorded_walls():
    FAULTS["a recorded wall"] = partial(wall, walls=walls)


def keyed(entry: Entry) -> Entry:
    return replace(entry, key=entry.id or entry.url or entry.title)


def copied(entries: list[Entry]) -> list[Entry]:
    return [keyed(entry) for entry in entries]


def recorded_lists(path: Path) -> Iterator[tuple[ListSource, list[Snapshot]]]:
    """Each with a config that asks for the fields that its first snapshot has.

    Where a recording gains a field in every row, it goes on as a new list, as after an edit of its file.
    """
    reader, lists = LineReader({}, UTC), defaultdict(list)
    packing = lzma if path.suffix == ".xz" else gzip
    for snapshot in map(reader.read, packing.decompress(path.read_bytes()).splitlines()):
        lists[snapshot.source].append(snapshot)
    for name, snapshots in lists.items():
        parts: list[tuple[list[str], list[Snapshot]]] = []
        for snapshot in sorted(snapshots, key=lambda snapshot: snapshot.taken_at):
            has = {one: [value_of(row, one) is not None for row in snapshot.entries] for one in FIELDS}
            names = [one for one in FIELDS if any(has[one])]
            if not parts or any(all(has[one]) and one not in parts[-1][0] for one in names):
                parts.append((names, []))
            parts[-1][1].append(snapshot)
        for names, part in parts:
            fields = ", ".join(f"{one}: {one}" for one in ("title", *names))
            source = parse_source(f"url: http://localhost/\nformat: json\nfields: {{{fields}}}", name)
            assert isinstance(source, ListSource)
            yield source, part


def replay(source: ListSource, snapshots: list[Snapshot], *, verbose: bool) -> Counter[str]:
    """Each fault is tried in place of every snapshot but the first, and the true one then goes on."""
    usual, earlier, chance = Usual(), list[Entry](), random.Random(source.name)
    counts = Counter[str]()
    for snapshot in snapshots:
        now = snapshot.taken_at
        for name, fault in FAULTS.items():
            if earlier and snapshot.entries and (faulty := fault(snapshot.entries, chance)):
                untitled = len(snapshot.entries) - len(faulty) if name == TITLES_LOST else 0
                reviewed = review(source, usual, faulty, earlier, now, untitled=untitled)
                counts[name] += 1
                counts[f"caught {name}"] += bool(reviewed.doubt or reviewed.warnings)
                if name == "a wall":
                    counts["walls stored"] += is_ever_stored(source, usual, faulty, earlier, now)
        entries = copied(snapshot.entries)
        reviewed = review(source, usual, entries, earlier, now)
        usual, earlier = reviewed.usual, earlier if reviewed.doubt else entries
        counts["snapshots"] += 1
        if warning := reviewed.doubt or next(iter(reviewed.warnings), None):
            counts["warned"] += 1
            if verbose:
                print(f"  {source.name} {now:%m-%d %H:%M}: {warning.message}")
    return counts


def is_ever_stored(
    source: ListSource, usual: Usual, entries: list[Entry], earlier: list[Entry], now: datetime
) -> bool:
    """If every visit gives these entries."""
    for _ in range(TRUSTED_AFTER + 1):
        reviewed = review(source, usual, entries, earlier, now)
        if not reviewed.doubt:
            return True
        usual = reviewed.usual
    return False


def summary(counts: Counter[str]) -> str:
    caught = (
        f"{name} {counts[f'caught {name}'] / counts[name]:.2%} of {counts[name]:,}"
        for name in FAULTS
        if counts[name]
    )
    warned = f"{counts['warned']} of {counts['snapshots']:,} ({counts['warned'] / counts['snapshots']:.2%})"
    stored = f"Walls stored at a later visit: {counts['walls stored']}."
    return f"warned on {warned}. Caught at the first visit: {'; '.join(caught)}. {stored}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="history as .gz or .xz. Default: all")
    parser.add_argument("--verbose", action="store_true", help="show each warning")
    arguments = parser.parse_args()
    if not (files := arguments.files or sorted((REFERENCE / "history").glob("*.jsonl.?z"))):
        parser.error("this needs files of history")
    short, whole = Counter[str](), Counter[str]()
    for path in files:
        counts = Counter[str]()
        for source, snapshots in recorded_lists(path):
            own = replay(source, snapshots, verbose=arguments.verbose)
            counts += own
            (short if median(len(one.entries) for one in snapshots) < SHORT else whole).update(own)
        print(f"{path.name}: {summary(counts)}")
    for label, counts in (
        (f"Usually under {SHORT} rows", short),
        ("The others", whole),
        ("All", short + whole),
    ):
        if counts:
            print(f"{label}: {summary(counts)}")


if __name__ == "__main__":
    main()
