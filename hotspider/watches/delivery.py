"""The outbox: putting a prepared message in, and emptying it into one channel when the watch may send."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Digest, Watch
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Alerts, Outbox, alert_id
from hotspider.storage.store import Store
from hotspider.storage.watches import WatchState, WatchStates
from hotspider.watches.channels.base import ChannelError
from hotspider.watches.channels.channel import Channel
from hotspider.watches.recurring_task import LAST_RETRY
from hotspider.watches.sender import Sender, SendResult

logger = logging.getLogger(__name__)


def message_id(watch: Watch, key: str) -> str:
    return alert_id(watch.name, f"message {key}")


async def queue_message(
    store: Store,
    watch: Watch,
    key: str,
    *,
    title: str,
    text: str,
    html: str | None = None,
    at: datetime | None = None,
) -> None:
    """Have each of the watch's channels sent this, once for each `key` however often it is queued.

    `text` is plain, and is split to fit at blank lines, or else at the ends of lines. E-mail gets the
    `html` in its place. `title` is not escaped, so it must hold no site's text.
    """
    alert = Alert(
        id=message_id(watch, key),
        watch=watch.name,
        kind="message",
        source=watch.name,
        title=title,
        excerpt=text,
        html=html,
        seen_at=at or utc_now(),
        unsent=bool(watch.notify),
    )
    await Alerts(store).add([alert])


async def deliver(
    store: Store, catalogue: Catalogue, channel: Channel, watches: Sequence[Watch], crawl_began: datetime
) -> float | None:
    """Send what is due of these watches, and return the seconds until more may be."""
    progress, outbox, zone = WatchStates(store), Outbox(store), store.options.zone
    states, now = await progress.all(), await progress.clock()
    watches = [watch for watch in watches if watch.name in states]
    due = {
        one.name: one for one in watches if next_sending(one, states[one.name], channel.id, now, zone) <= now
    }
    waiting = {name: due[name] for name in await outbox.watches_for(channel.id, due)}
    outcomes = await _take_to_each(store, catalogue, channel, waiting, crawl_began) if waiting else []

    for name, watch in due.items():
        facts = _facts(watch, outcomes, now)
        noted = states[name].channels.setdefault(channel.id, {})
        if facts.items() - noted.items() - {("error", noted.get("error"))}:
            await progress.note_channel(name, channel.id, **facts)
            noted.update(facts)
        if name in waiting:
            await outbox.clear(name, watch.channel_ids)
        if sent := max((outcome.sent[name] for outcome in outcomes), default=0):
            logger.info("Watch %s: sent %d to %s.", name, sent, channel.id)
        if facts["error"]:
            logger.warning(
                "Watch %s to %s: %s Its alerts wait in the outbox.", name, channel.id, facts["error"]
            )
    later = (next_sending(watch, states[watch.name], channel.id, now, zone) for watch in watches)
    pauses = [(moment - await progress.clock()).total_seconds() for moment in later if moment > now]
    return min([*pauses, *(outcome.pause for outcome in outcomes if outcome.pause)], default=None)


async def _take_to_each(
    store: Store, catalogue: Catalogue, channel: Channel, watches: dict[str, Watch], crawl_began: datetime
) -> list[SendResult]:
    try:
        recipients = await asyncio.to_thread(lambda: channel.recipients)
    except ChannelError as error:
        return [SendResult(left=set(watches), is_interrupted=True, error=str(error), pause=LAST_RETRY)]
    marks = [f"{channel.id}-{one.id}" for one in recipients] if len(recipients) > 1 else [channel.id]
    senders = (Sender(store, catalogue, channel, *pair) for pair in zip(recipients, marks, strict=True))
    outcomes = [await sender.run(watches, crawl_began) for sender in senders]
    if len(marks) > 1:
        await Outbox(store).join_marks(marks, channel.id)
    return outcomes


def _facts(watch: Watch, outcomes: list[SendResult], now: datetime) -> dict[str, object]:
    """What to record of this round under the watch's `channels`."""
    unfinished = [outcome for outcome in outcomes if watch.name in outcome.left]
    facts: dict[str, object] = {"error": next((one.error for one in unfinished if one.error), None)}
    if any(outcome.sent[watch.name] for outcome in outcomes):
        facts["sent_at"] = utc_now()
    if watch.digest and all(one.sent[watch.name] and not one.is_interrupted for one in unfinished):
        facts["digest_at"] = now
    return facts


def next_sending(watch: Watch, state: WatchState, channel: str, now: datetime, zone: tzinfo) -> datetime:
    """When the watch's digest times and quiet hours let it send: `now`, if nothing holds it back."""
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
