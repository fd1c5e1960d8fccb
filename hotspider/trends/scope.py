"""Periods and sources, as people choose them in a command, the API, the dashboard or an assistant."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from difflib import get_close_matches

from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.config.values import split_at_commas
from hotspider.errors import Translatable, UsageError
from hotspider.items import utc_now
from hotspider.parsing.times import read_typed_time
from hotspider.storage.snapshots import EARLIEST, LATEST, Snapshots
from hotspider.storage.sources import SourceStates
from hotspider.storage.store import Store

DAY = timedelta(days=1)
_NUMBER_WITH_NO_UNIT = re.compile(r"(?!0$|(?:19|20)\d\d[01]\d[0-3]\d$)\d+(?:\.\d+)?")
"""7 may be days, 2026 a year and 1767225600 epoch time. Only 0 and a date such as 20260131 are clear."""


class UnknownChoice(UsageError):
    """No list has that name or tag."""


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


def typed_time(text: str | None, zone: tzinfo, now: datetime | None = None) -> datetime | None:
    """A UTC time from a date, which is in `zone` unless it names one, or from a duration ago."""
    if text is None:
        return None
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


def typed_period(since: str | None, until: str | None, zone: tzinfo) -> Period:
    """Open at an end that is not given."""
    start, end = _typed_ends(since, until, zone)
    return Period(start or EARLIEST, end or LATEST)


def _typed_ends(
    since: str | None, until: str | None, zone: tzinfo
) -> tuple[datetime | None, datetime | None]:
    """A duration in `since` counts back from `until`, unless that is a duration ago too."""
    now = utc_now()

    def moves_with_the_clock(text: str | None) -> bool:
        return typed_time(text, zone, now) != typed_time(text, zone, now.replace(second=now.second ^ 1))

    end = typed_time(until, zone, now)
    counts_back = moves_with_the_clock(since) and not moves_with_the_clock(until)
    return typed_time(since, zone, end if counts_back else now), end


def day_of(moment: datetime, zone: tzinfo) -> Period:
    """The local day that the moment is in."""
    day = moment.astimezone(zone).date()
    return Period(*(datetime.combine(one, time(), zone).astimezone(UTC) for one in (day, day + DAY)))


async def recent_period(store: Store, since: datetime | None = None, until: datetime | None = None) -> Period:
    """Without `since`, the 24 hours before `until`, or before the last snapshot if that is left out too."""
    end = until or min(utc_now(), await Snapshots(store).last_time() or LATEST)
    return Period(since or end - DAY, until or LATEST)


async def recent_typed_period(store: Store, since: str | None, until: str | None) -> Period:
    return await recent_period(store, *_typed_ends(since, until, store.options.zone))


async def chosen_sources(
    store: Store, names: list[str] | None, tags: list[str] | None, catalogue: Catalogue | None = None
) -> list[str] | None:
    """Those that are named or tagged so, or None for all."""
    names, tags = split_at_commas(*names or ()), split_at_commas(*tags or ())
    if not names and not tags:
        return None
    if not (tags or catalogue) and set(names) <= set(await Snapshots(store).sources()):
        return names  # a command is spared the reading of every config file
    catalogue = catalogue or load_catalogue(store.options.config_dir, outlines=True)
    for name in names:
        await check_source(store, name, catalogue)
    for tag in tags:
        _check_tag(tag, {one for source in catalogue.lists.values() for one in source.tags})
    tagged = [name for name, source in catalogue.lists.items() if not set(tags).isdisjoint(source.tags)]
    # A list that nobody has ever crawled would count as one long gap.
    in_use = {*await Snapshots(store).sources(), *await SourceStates(store).all()} if tagged else set()
    return list(dict.fromkeys([*names, *([name for name in tagged if name in in_use] or tagged)]))


async def check_source(store: Store, name: str, catalogue: Catalogue) -> None:
    """A list has a config file, or snapshots that were imported without one."""
    if name in catalogue.lists or name in (stored := await Snapshots(store).sources()):
        return
    near = get_close_matches(name.lower(), [*catalogue.lists, *stored], n=1)
    raise UnknownChoice(
        Translatable("There is no list `{name}`. Did you mean `{near}`?", name=name, near=near[0])
        if near
        else Translatable("There is no list `{name}`.", name=name)
    )


def _check_tag(tag: str, known: Collection[str]) -> None:
    if tag in known:
        return
    near = get_close_matches(tag.lower(), known, n=1)
    raise UnknownChoice(
        Translatable("There is no tag `{name}`. Did you mean `{near}`?", name=tag, near=near[0])
        if near
        else Translatable("There is no tag `{name}`.", name=tag)
    )
