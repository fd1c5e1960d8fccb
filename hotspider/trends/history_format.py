"""The history file format: JSON Lines, with one snapshot on each line."""

import json
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from hotspider.config.lists import MAX_ENTRIES, ListSource
from hotspider.config.templates import TemplateContext, names_in
from hotspider.items import Entry, Snapshot, utc_now
from hotspider.parsing.decoding import collapse, without_codes
from hotspider.parsing.fields import FieldReader, key_of
from hotspider.parsing.numbers import parse_number
from hotspider.parsing.times import parse_time

CSV_COLUMNS = ("source", "taken_at", "rank", "title", "url", "heat", "published", "id", "key", "extra")

_EXPECTED_TIME = "expected a time such as 2026-01-31T08:00:00Z"
_NO_NOW = datetime(1970, 1, 1, tzinfo=UTC)
"""A snapshot's own time cannot be `yesterday`: counted from here, it is refused as too early."""
_ANOTHER_ZONE = timezone(timedelta(minutes=1))
_KEYS_KEPT = 2000


def _heat(value: Any) -> Any:
    if value in (None, "") or type(value) is int or type(value) is float:
        return None if value == "" else value
    if (number := parse_number(value)) is None:
        raise ValueError("expected a number")
    return number


def _title(text: str) -> str:
    if not (text := without_codes(text)).strip():
        raise ValueError("expected some text")
    return text


class _FileEntry(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, allow_inf_nan=False)

    title: Annotated[str, AfterValidator(_title)]
    rank: int | None = Field(None, ge=1, lt=2**31)
    key: str | None = None
    url: str | None = None
    heat: Annotated[int | float | None, BeforeValidator(_heat)] = None
    published: str | None = None
    id: str | None = None
    extra: dict[str, Any] | None = None


class _FileSnapshot(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    source: str = Field(pattern=r"^[^\x00-\x1f]+$", max_length=200)
    taken_at: str
    entries: list[_FileEntry] = Field(max_length=MAX_ENTRIES)


class LineReader:
    """Turns lines into snapshots, and counts what it had to decide."""

    def __init__(self, lists: dict[str, ListSource], zone: tzinfo) -> None:
        self._lists, self._zone = lists, zone
        self._names = {_bare(name): name for name in lists}
        self._rules: dict[str, _KeyRule] = {}
        self.repeated_rows = 0
        self.rounded_ids = 0
        self.zoneless_times = False

    def read(self, text: bytes) -> Snapshot:
        """Raises ValueError, which says what is wrong and where in the line."""
        try:
            line = _FileSnapshot.model_validate_json(text)
        except ValidationError as error:
            raise ValueError(_explained(error)) from None
        line.source = self.source_name(line.source)
        moment = self._time(line.taken_at, _NO_NOW, "`taken_at`")
        if not 1990 <= moment.year < 2200:
            raise ValueError(f"`taken_at` is {line.taken_at!r:.40}: {_EXPECTED_TIME}")
        if line.source in self._lists and line.source not in self._rules:
            self._rules[line.source] = _KeyRule(self._lists[line.source])
        entries = [self._entry(line.source, moment, place, row) for place, row in enumerate(line.entries, 1)]
        best: dict[str, Entry] = {}
        for entry in sorted(entries, key=lambda entry: entry.rank):
            best.setdefault(entry.key, entry)
        self.repeated_rows += len(entries) - len(best)
        return Snapshot(line.source, moment, list(best.values()))

    def source_name(self, name: str) -> str:
        """`NORTH` is the list `north`, or else whichever spelling was met first."""
        return name if name in self._lists else self._names.setdefault(_bare(name), name)

    def _entry(self, source: str, moment: datetime, place: int, row: _FileEntry) -> Entry:
        extra = {**(row.model_extra or {}), **(row.extra or {})}
        return Entry(
            source=source,
            rank=row.rank or place,
            key=(row.key and without_codes(row.key))
            or (self._rules[source].key(row, extra) if source in self._rules else collapse(row.title)),
            title=row.title,
            url=row.url or None,
            heat=row.heat,
            published=self._time(row.published, moment, f"`entries` #{place} `published`")
            if row.published not in (None, "", "0")
            else None,
            id=row.id or None,
            fetched_at=moment,
            extra=extra,
        )

    def _time(self, text: str | None, now: datetime, place: str) -> datetime:
        """As a crawl at `now` would have read it."""
        if not (moment := parse_time(text, now, self._zone)):
            raise ValueError(f"{place} is {text!r:.40}: {_EXPECTED_TIME}")
        self.zoneless_times = self.zoneless_times or moment != parse_time(text, now, _ANOTHER_ZONE)
        return moment


class _KeyRule:
    """Gives a row the key that a crawl of its source would, so that imported and crawled history join."""

    def __init__(self, source: ListSource) -> None:
        self._key = source.key
        base = "http://localhost/"  # any will do, since links in a history file are absolute
        self._fields = FieldReader(
            "json", base, TemplateContext(source.params), utc_now(), UTC, source.ignore_params
        )
        known = {"title", "params", *source.params}
        self._from_title = {
            name: [pick for pick in picks if pick.template and names_in(pick.template) <= known]
            for name, picks in source.fields.items()
        }
        self._known: dict[tuple[object, ...], str] = {}

    def key(self, row: _FileEntry, extra: dict[str, Any]) -> str:
        """Most rows were in the snapshot before, and reading a link takes long."""
        given = row.title, row.id, row.url, repr(extra)
        if given not in self._known:
            if len(self._known) >= _KEYS_KEPT:
                self._known.clear()
            self._known[given] = self._read_key(row, extra)
        return self._known[given]

    def _read_key(self, row: _FileEntry, extra: dict[str, Any]) -> str:
        values = {**extra, "title": row.title, "id": row.id, "url": row.url}

        def value_of(name: str) -> Any:
            if name == "title":
                return collapse(row.title)
            if (value := self._fields.typed(values.get(name), name)) is not None:
                return value
            return self._fields.first(self._from_title.get(name, []), None, values, name)

        return key_of(value_of, self._key)[1]


def _bare(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _explained(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "json_invalid":
        return problem["msg"].replace("Invalid JSON", "not JSON in UTF-8").replace("line 1 column", "column")
    if not problem["loc"]:
        return "expected an object with `source`, `taken_at` and `entries`"
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else f"`{part}`" for part in problem["loc"][:3])
    if problem["type"] == "missing":
        return f"{place} is missing"
    return f"{place} is {problem['input']!r:.40}: {problem['msg'].removeprefix('Value error, ')}"


def as_line(snapshot: Snapshot) -> bytes:
    rows = [
        {name: value for name in CSV_COLUMNS[2:] if (value := getattr(entry, name)) not in (None, {})}
        for entry in snapshot.entries
    ]
    line = {"source": snapshot.source, "taken_at": snapshot.taken_at, "entries": rows}
    return json.dumps(line, ensure_ascii=False, default=_as_text).encode()


def as_rows(snapshot: Snapshot, zone: tzinfo) -> Iterator[list[Any]]:
    """The cells under `CSV_COLUMNS`, with times in `zone`."""
    for entry in snapshot.entries:
        cells = [snapshot.source, snapshot.taken_at, *(getattr(entry, name) for name in CSV_COLUMNS[2:])]
        yield [
            cell.astimezone(zone) if isinstance(cell, datetime) else None if cell == {} else cell
            for cell in cells
        ]


def _as_text(value: Any) -> str:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else str(value)
