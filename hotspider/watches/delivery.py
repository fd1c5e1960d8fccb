"""Empties one channel's outbox, at once or when its digest is due."""

import logging
from datetime import UTC, datetime, timedelta, tzinfo

from hotspider.config.watches import Digest, Watch
from hotspider.errors import HotspiderError
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Alerts
from hotspider.storage.store import Store, StoreFailure
from hotspider.storage.watches import WatchStates
from hotspider.watches.channels import Channel, ChannelError
from hotspider.watches.messages import one_line, pack

logger = logging.getLogger(__name__)

# A channel may refuse one text for ever, say for a banned word. Such alerts go last, and apart.
_SUSPECT_AFTER = 3


def next_digest(digest: Digest, last: datetime | None, started: datetime, zone: tzinfo) -> datetime:
    """When a digest is due, given when the last one was delivered and when the watch began."""
    if digest.every:
        # A little early, so that an hourly cron job that starts a second sooner today is not an hour late.
        return last + timedelta(seconds=digest.every - min(60, digest.every / 100)) if last else started
    after = last or started
    today = after.astimezone(zone).date()
    times = (datetime.combine(today + timedelta(days), at, zone) for days in (0, 1) for at in digest.at)
    return min(moment for local in times if (moment := local.astimezone(UTC)) > after)


async def deliver(store: Store, watch: Watch, channel: Channel) -> float | None:
    """Send what is due, and return the seconds until the next digest. Raises if the channel fails."""
    states, alerts = WatchStates(store), Alerts(store)
    state = (await states.all()).get(watch.name)
    if state is None:
        return None
    now, zone = await states.clock(), store.options.zone
    if watch.digest:
        last = state.channels.get(channel.id, {}).get("digest_at")
        if (due := next_digest(watch.digest, last, state.started_at, zone)) > now:
            return (due - now).total_seconds()

    waiting = await alerts.outbox(watch.name, channel.id)
    suspects = [alert for alert in waiting if alert.refusals.get(channel.id, 0) >= _SUSPECT_AFTER]
    others = [alert for alert in waiting if alert.refusals.get(channel.id, 0) < _SUSPECT_AFTER]
    try:
        await _send(store, watch, channel, others)
        if watch.digest and (others or not suspects):
            await states.note_channel(watch.name, channel.id, digest_at=now)
        await _send(store, watch, channel, suspects)
    except StoreFailure:
        raise
    except HotspiderError as error:
        await states.note_channel(watch.name, channel.id, error=str(error))
        raise ChannelError(f"{error} Its alerts wait in the outbox.") from None
    finally:
        await alerts.clear_outbox(watch.name, [Channel(template).id for template in watch.notify])
    if not watch.digest:
        return None
    await states.note_channel(watch.name, channel.id, digest_at=now)
    return (next_digest(watch.digest, now, state.started_at, zone) - now).total_seconds()


async def _send(store: Store, watch: Watch, channel: Channel, waiting: list[Alert]) -> None:
    if not waiting:
        return
    states, alerts = WatchStates(store), Alerts(store)
    await channel.prepare()
    for message in pack(waiting, channel.room(_subject(watch, len(waiting))), channel.size):
        try:
            for text in message.texts:
                await channel.send(_subject(watch, len(message.alerts)), text)
        except ChannelError:
            await alerts.mark_refused(message.alerts, channel.id)
            raise
        # The one window for a repeat: the channel has the message, and this write has not happened.
        await alerts.mark_sent(message.alerts, channel.id)
    await states.note_channel(watch.name, channel.id, sent_at=utc_now(), error=None)
    logger.info("Watch %s: sent %d to %s.", watch.name, len(waiting), channel.id)


def _subject(watch: Watch, count: int) -> str:
    """No site's text is in it, since Apprise does not escape a title that has a field of its own."""
    return one_line(watch.title or watch.name) + (f" ({count})" if count > 1 else "")
