"""When a watch may send: its digest's times and its quiet hours."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo

from hotspider.config.watches import Digest, Watch
from hotspider.storage.watches import WatchState


def next_sending(watch: Watch, state: WatchState, channel: str, now: datetime, zone: tzinfo) -> datetime:
    """`now`, if nothing holds it back."""
    due = now
    if watch.digest:
        last = state.channels.get(channel, {}).get("digest_at")
        if last and last > now:  # the clock has been set back
            last = None
        due = max(now, next_digest(watch.digest, last, state.started_at, zone))
    if watch.quiet_hours:
        start, end = (next_time_of_day([at], due, zone) for at in watch.quiet_hours)
        return end if end < start else due
    return due


def next_digest(digest: Digest, last: datetime | None, started: datetime, zone: tzinfo) -> datetime:
    """When a digest is due, given when the last one was delivered and when the watch began."""
    if digest.every:
        # A little early, so that an hourly cron job that starts a second sooner today is not an hour late.
        return last + timedelta(seconds=digest.every - min(60, digest.every / 100)) if last else started
    return next_time_of_day(digest.at, last or started, zone)


def next_time_of_day(times: Iterable[time], after: datetime, zone: tzinfo) -> datetime:
    today = after.astimezone(zone).date()
    moments = (datetime.combine(today + timedelta(days), at, zone) for at in times for days in (0, 1))
    return min(moment for local in moments if (moment := local.astimezone(UTC)) > after)
