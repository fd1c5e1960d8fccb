"""The date picker's choice."""

import datetime as dt
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from hotspider.errors import Phrase, UsageError
from hotspider.storage.snapshots import Snapshots
from hotspider.trends.periods import DAY, Period, day_of, recent_period
from hotspider.web.dashboard.view import CurrentView

_YEARS = range(1971, 3000)


@dataclass(slots=True)
class Day:
    """A local calendar day or, if none is chosen, the 24 hours up to the last snapshot."""

    date: dt.date
    is_chosen: bool
    period: Period
    last_snapshot: dt.datetime | None

    @property
    def chosen(self) -> dt.date | None:
        return self.date if self.is_chosen else None

    @property
    def last_moment(self) -> str:
        """Of a chosen day, as a time is typed."""
        return (self.period.until - dt.timedelta(milliseconds=1)).isoformat() if self.is_chosen else ""

    @property
    def before(self) -> dt.date:
        return self.date - DAY

    @property
    def after(self) -> dt.date | None:
        has_later = self.last_snapshot and self.last_snapshot >= self.period.until
        return self.date + DAY if has_later else None

    def percent(self, moment: dt.datetime) -> float:
        """How far into the day's 24 hours the moment is."""
        return round(min(100, max(0, 100 * (moment - self.period.since) / DAY)), 1)


async def _day(view: CurrentView, date: dt.date | None = None) -> Day:
    store = view.context.store
    last = await Snapshots(store).last_time()
    if not date:
        period = await recent_period(store)
        return Day((period.since + DAY).astimezone(view.zone).date(), False, period, last)
    if date.year not in _YEARS:
        raise UsageError(Phrase("Choose a date from {first} to {last}.", first=_YEARS[0], last=_YEARS[-1]))
    return Day(date, True, day_of(dt.datetime.combine(date, dt.time(12), view.zone), view.zone), last)


ChosenDay = Annotated[Day, Depends(_day)]
