"""Times and periods, as people type them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from hotspider.errors import Phrase, UsageError
from hotspider.items import utc_now
from hotspider.parsing.typed_times import read_typed_time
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
            raise UsageError(Phrase("The period is empty: `since` must be earlier than `until`."))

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
        Phrase(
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
