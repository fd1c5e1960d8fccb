"""Periods and sources, as people choose them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from hotspider.config.values import did_you_mean
from hotspider.errors import Translatable, UsageError
from hotspider.items import utc_now
from hotspider.parsing.times import read_typed_time
from hotspider.storage.snapshots import EARLIEST, LATEST, Snapshots
from hotspider.storage.store import Store

DAY = timedelta(days=1)
_NUMBER_WITH_NO_UNIT = re.compile(r"(?!0$|(?:19|20)\d\d[01]\d[0-3]\d$)\d+(?:\.\d+)?")
"""7 may be days, 2026 a year and 1767225600 epoch time. Only 0 and a date such as 20260131 are clear."""


@dataclass(frozen=True, slots=True)
class Period:
    """`until` is exclusive. By default, all time."""

    since: datetime = EARLIEST
    until: datetime = LATEST

    def __post_init__(self) -> None:
        if self.since >= self.until:
            raise UsageError(Translatable("The period is empty: `since` must be earlier than `until`."))

    def __contains__(self, moment: datetime) -> bool:
        return self.since <= moment < self.until


ALL_TIME = Period()


def parse_time(text: str, zone: tzinfo, now: datetime | None = None) -> datetime:
    """A UTC time from a date, which is in `zone` unless it names one, or from a duration ago."""
    with suppress(OverflowError):
        moment = read_typed_time(text, zone, now or utc_now())
        if moment and not _NUMBER_WITH_NO_UNIT.fullmatch(text.strip()):
            return min(max(moment.astimezone(UTC), EARLIEST), LATEST)
    raise UsageError(
        Translatable(
            "{text!r} is not a time. Expected such as 2026-01-31, 2026-01-31 8:00, 1月31日 or "
            "yesterday, or a duration ago such as 90m, 6h, 7d or 3天.",
            text=text,
        )
    )


def day_of(moment: datetime, zone: tzinfo) -> Period:
    """The local day that the moment is in."""
    day = moment.astimezone(zone).date()
    return Period(*(datetime.combine(one, time(), zone).astimezone(UTC) for one in (day, day + DAY)))


async def recent_period(store: Store, since: datetime | None = None, until: datetime | None = None) -> Period:
    """Without `since`, the 24 hours before `until`, or before the last snapshot if that is left out too."""
    end = until or min(utc_now(), await Snapshots(store).last_time() or LATEST)
    return Period(since or end - DAY, until or LATEST)


async def chosen_sources(store: Store, names: list[str] | None, tags: list[str] | None) -> list[str] | None:
    """Those that are named or tagged so, or None for all. A stored source needs no config file."""
    names, tags = _split(names), _split(tags)
    if not names and not tags:
        return None
    known = await Snapshots(store).sources()
    if not tags and set(names) <= set(known):
        return names

    from hotspider.config.catalogue import load_catalogue

    lists = load_catalogue(store.options.config_dir).lists
    _check("source", names, {*known, *lists})
    _check("tag", tags, {tag for source in lists.values() for tag in source.tags})
    tagged = sorted(name for name, source in lists.items() if not set(tags).isdisjoint(source.tags))
    return list(dict.fromkeys([*names, *tagged]))


def _split(values: list[str] | None) -> list[str]:
    parts = (part.strip() for value in values or [] for part in re.split("[,，]", value))
    return list(dict.fromkeys(filter(None, parts)))


def _check(kind: str, asked: list[str], known: set[str]) -> None:
    for name in asked:
        if name not in known:
            raise UsageError(f"There is no {kind} `{name}`.{did_you_mean(name, known)}")
