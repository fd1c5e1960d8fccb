"""Takes what waits to one recipient, in messages that it accepts and at its pace."""

import asyncio
import time
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.items import utc_now
from hotspider.storage.alerts import Alert, Outbox
from hotspider.storage.llm import Answers
from hotspider.storage.recipients import Recipients, RecipientState
from hotspider.storage.store import Store
from hotspider.storage.watches import WatchStates
from hotspider.watches.channels.base import (
    ChannelError,
    MessageRefused,
    MessageTooLarge,
    Note,
    Rate,
    Recipient,
    ServerError,
    TooFast,
)
from hotspider.watches.channels.channel import Channel
from hotspider.watches.messages import current_ranks, describe, one_line, record
from hotspider.watches.recurring_task import pause_after

_SUSPECT_AFTER = 3
"""An alert that has been refused so often goes last, and apart from the others."""
_TITLE_MARKUP = 16  # what is put around a title that is joined to the text
_LEAST_ROOM = 100
_SHORT_REST, _SHORT_RESTS = 30, 3
_LOOK_AGAIN = 20  # seconds, so that one watch's backlog does not hold up another's new alert

BETWEEN = "\n\n"

Size = Callable[[str], int]

_LONGEST_WAIT_FOR_TURN = 65
"""Seconds that a crawl which is ending still waits for a turn."""
_RATE_MARGIN = 1.02


@dataclass(slots=True)
class SendResult:
    sent: Counter[str] = field(default_factory=Counter)
    """Alerts, by watch."""
    left: set[str] = field(default_factory=set)
    """The watches that still have some."""
    is_interrupted: bool = False
    error: str | None = None
    pause: float | None = None
    """Seconds until it is worth trying again."""


class Sender:
    """Makes one round. `mark` is what an alert gets in `sent_to` once this recipient has it."""

    def __init__(
        self, store: Store, catalogue: Catalogue, channel: Channel, recipient: Recipient, mark: str
    ) -> None:
        self._catalogue = catalogue
        self._store, self._channel, self._recipient, self._mark = store, channel, recipient, mark
        self._outbox, self._pace = Outbox(store), RecipientPace(store, recipient)
        self._limit = recipient.limit
        self._texts: dict[str, str] = {}
        self._set_aside: dict[str, Alert] = {}
        self._refusal: MessageRefused | None = None
        self._refused_in_a_row = 0
        self._outcome = SendResult()

    async def run(self, watches: dict[str, Watch], crawl_began: datetime) -> SendResult:
        state, now, outcome = await self._pace.state(), await self._pace.clock(), self._outcome
        rest, retry = (
            max(0.0, ((end or now) - now).total_seconds()) for end in (state.rest_until, state.retry_at)
        )
        if state.failed_at and state.failed_at < crawl_began:
            retry = 0  # whoever runs a crawl again expects it to try
        if rest or (retry and not state.only_some_texts):
            outcome.is_interrupted, outcome.error, outcome.pause = True, state.error, max(rest, retry)
        else:
            await self._try(watches, state, retry)
        outcome.left = {alert.watch for alert in await self._waiting(watches)}
        return outcome

    async def _try(self, watches: dict[str, Watch], state: RecipientState, retry: float) -> None:
        outcome = self._outcome
        outcome.is_interrupted = True
        try:
            await self._empty_outbox(watches, only_new=bool(retry))
        except NotYet as wait:
            outcome.pause = wait.seconds
        except TooFast as error:
            outcome.error, outcome.pause = str(error), error.seconds or self._recipient.rest
            await self._pace.rest(outcome.pause, outcome.error)
        except ChannelError as error:
            await self._fail(error, 1 if outcome.sent else state.failures + 1)
        else:
            outcome.is_interrupted = False
            if self._refusal:
                await self._fail(self._refusal, 0)
            elif retry:
                outcome.error, outcome.pause = state.error, retry
            else:
                await self._pace.note_success()

    async def _fail(self, error: ChannelError, failures: int) -> None:
        """With no `failures`, the recipient works, and only the alerts that were set aside must wait."""
        tries = failures or min(map(self._refusals, self._set_aside.values()))
        self._outcome.error, self._outcome.pause = str(error), pause_after(tries)
        facts = {"failures": failures, "failed_at": utc_now(), "only_some_texts": not failures}
        await self._pace.note_failure(str(error), self._outcome.pause, **facts)

    async def _waiting(self, watches: dict[str, Watch]) -> list[Alert]:
        return await self._outbox.waiting(watches, [self._channel.id, self._mark])

    async def _empty_outbox(self, watches: dict[str, Watch], *, only_new: bool) -> None:
        """The watches take turns, a message each. The least refused leads, so that none is starved."""
        while True:
            waiting: dict[str, list[Alert]] = {}
            for alert in await self._waiting(watches):
                if alert.id not in self._set_aside and not (only_new and self._refusals(alert)):
                    waiting.setdefault(alert.watch, []).append(alert)
            if not waiting:
                return
            names = sorted(waiting, key=lambda name: min(map(self._refusals, waiting[name])))
            lanes = deque([(watches[one], await self._batches(watches[one], waiting[one])) for one in names])
            until = time.monotonic() + _LOOK_AGAIN
            while lanes and (self._refusal or time.monotonic() < until):
                watch, batches = lane = lanes.popleft()
                await self._send_next(watch, batches)
                lanes.extend([lane] if batches else [])

    async def _batches(self, watch: Watch, alerts: list[Alert]) -> deque[list[Alert]]:
        """Alerts of different batches never share a message."""
        placed = await current_ranks(
            self._store, alerts, with_stories=bool(watch.digest or watch.quiet_hours)
        )
        translated = await Answers(self._store).translations((one.title for one in alerts), watch.language)
        self._texts |= {
            one.id: describe(one, self._catalogue, watch, placed[one.id], translated.get(one.title, ""))
            for one in alerts
        }
        single = sorted(
            (one for one in alerts if one.kind != "message"), key=lambda one: placed[one.id].order
        )
        batches = [
            [alert for alert in single if self._refusals(alert) < _SUSPECT_AFTER],
            *([alert] for alert in alerts if alert.kind == "message"),
            [alert for alert in single if self._refusals(alert) >= _SUSPECT_AFTER],
        ]
        return deque(filter(None, batches))

    async def _send_next(self, watch: Watch, batches: deque[list[Alert]]) -> None:
        batch = batches.popleft()
        texts = (self._texts[alert.id] for alert in batch)
        room = self._room(title := _subject(watch, batch))
        count = max(1, how_many_fit(texts, room, self._recipient.size))
        alerts, rest = batch[:count], batch[count:]
        try:
            await (self._send_together(watch, alerts) if count > 1 else self._send_alone(watch, alerts[0]))
        except MessageRefused as error:
            is_smaller_now = isinstance(error, MessageTooLarge) and count > 1 and self._room(title) < room
            again = [batch] if is_smaller_now else [*await self._narrow_down(alerts, error), rest]
        else:
            # The one window for a repeat: the channel has the message, and this write has not happened.
            await self._outbox.mark_sent(alerts, self._mark)
            self._outcome.sent[watch.name] += count
            self._refused_in_a_row, again = 0, [rest]
        batches.extendleft(filter(None, reversed(again)))

    async def _narrow_down(self, alerts: list[Alert], error: MessageRefused) -> list[list[Alert]]:
        """A service may refuse one text for ever, say for a banned word. These batches will find it out.

        Raises the error if the recipient seems to refuse everything.
        """
        await self._outbox.mark_refused(alerts, self._mark)
        for alert in alerts:
            alert.refusals[self._mark] = self._refusals(alert) + 1
        *others, likeliest = sorted(alerts, key=self._refusals, reverse=True)
        works = bool(self._outcome.sent)
        self._refused_in_a_row += 1
        is_down = isinstance(error, ServerError) and (
            self._refusals(likeliest) <= _SUSPECT_AFTER or not (works or others)
        )
        if is_down or self._refused_in_a_row >= (12 if works else 2):
            raise error
        if not others:
            self._set_aside[likeliest.id], self._refusal = likeliest, error
            return []
        half = len(alerts) // 2
        return [alerts[:half], alerts[half:]] if works else [[likeliest], others]

    async def _send_together(self, watch: Watch, alerts: list[Alert]) -> None:
        text = BETWEEN.join(self._texts[alert.id] for alert in alerts)
        await self._send(Note(_subject(watch, alerts), text, records=list(map(record, alerts))))

    async def _send_alone(self, watch: Watch, alert: Alert) -> None:
        """In several parts, if it must be. Only a prepared text cannot change, and so can be resumed."""
        title, text = _subject(watch, [alert]), self._texts[alert.id]
        done = alert.sent_up_to.get(self._mark, 0)
        html = alert.html if self._recipient.takes_html and not done else None
        while text[done:].strip():
            room = self._room(title)
            end = len(text) if html else done + how_much_fits(text[done:], room, self._recipient.size)
            try:
                await self._send(Note(title, text[done:end].strip(), html, [] if done else [record(alert)]))
            except MessageTooLarge:
                if not html and self._room(title) >= min(room, self._recipient.size(text[done:end])):
                    raise
                html = None
                continue
            done = end
            if alert.kind == "message" and done < len(text):
                await self._outbox.mark_part_sent(alert, self._mark, done)

    async def _send(self, note: Note, rests: int = _SHORT_RESTS) -> None:
        try:
            async with self._pace.turn():
                await self._channel.send_to(self._recipient, note)
        except MessageTooLarge:
            if not note.html:
                self._limit = min(
                    self._limit, self._overhead(note.title) + self._recipient.size(note.text) // 2
                )
            raise
        except TooFast as error:
            if not (rests and error.seconds and error.seconds <= _SHORT_REST):
                raise
            await self._pace.rest(error.seconds, str(error))
            await asyncio.sleep(error.seconds)
            await self._send(note, rests - 1)

    def _room(self, title: str) -> int:
        return max(min(_LEAST_ROOM, self._recipient.limit // 2), self._limit - self._overhead(title))

    def _overhead(self, title: str) -> int:
        return self._recipient.size(title) + _TITLE_MARKUP

    def _refusals(self, alert: Alert) -> int:
        return alert.refusals.get(self._mark, 0)


def _subject(watch: Watch, alerts: list[Alert]) -> str:
    """No site's text is in it, since Apprise does not escape a title that has a field of its own."""
    if alerts[0].kind == "message":
        return one_line(alerts[0].title)
    return one_line(watch.title or watch.name) + (f" ({len(alerts)})" if len(alerts) > 1 else "")


def how_many_fit(texts: Iterable[str], room: int, size: Size) -> int:
    """Of the first texts, whole, with `BETWEEN` them."""
    count = 0
    for text in texts:
        room -= size(BETWEEN + text if count else text)
        if room < 0:
            break
        count += 1
    return count


def how_much_fits(text: str, room: int, size: Size) -> int:
    """The length of a text's first part. A line, such as a link, is broken only if it cannot fit alone."""
    most = max(1, bisect_right(range(1, min(len(text), room) + 1), room, key=lambda end: size(text[:end])))
    if most == len(text):
        return most
    ends = (
        len(head) + len(gap) for gap in (BETWEEN, "\n") if (head := text[:most].rpartition(gap)[0]).strip()
    )
    return next(ends, most)


class NotYet(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def seconds_to_turn(turns: Sequence[datetime], rates: Sequence[Rate], now: datetime) -> float:
    latest = sorted(turns, reverse=True)
    waits = (
        rate.seconds * _RATE_MARGIN - (now - latest[rate.messages - 1]).total_seconds()
        for rate in rates
        if len(latest) >= rate.messages
    )
    return max([0.0, *waits])


class RecipientPace:
    """When a recipient may be sent to. The record is in MongoDB, so it holds across watches and crawls."""

    def __init__(self, store: Store, recipient: Recipient) -> None:
        self._id, self._rates = recipient.id, recipient.rates
        self._allowance = recipient.shared_allowance or recipient.id
        self._recipients, self.clock = Recipients(store), WatchStates(store).clock

    async def state(self) -> RecipientState:
        return await self._recipients.get(self._id)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Waits until a message may go. Raises NotYet if that is long."""
        began = await self._take_turn() if self._rates else None
        try:
            yield
        finally:
            if began:
                await self._recipients.end_turn(self._allowance, began)

    async def rest(self, seconds: float, error: str) -> None:
        await self._recipients.note(self._id, rest_until=await self._in(seconds), error=error)

    async def note_failure(self, error: str, pause: float, **facts: object) -> None:
        await self._recipients.note(self._id, error=error, retry_at=await self._in(pause), **facts)

    async def note_success(self) -> None:
        await self._recipients.note(self._id, error=None, retry_at=None, failures=0, only_some_texts=False)

    async def _in(self, seconds: float) -> datetime:
        return await self.clock() + timedelta(seconds=seconds)

    async def _take_turn(self) -> datetime:
        while True:
            state, now = await self._recipients.get(self._allowance), await self.clock()
            if (wait := seconds_to_turn(state.turns, self._rates, now)) > _LONGEST_WAIT_FOR_TURN:
                raise NotYet(wait)
            if wait:
                await asyncio.sleep(wait)
            elif await self._recipients.take_turn(state, now, max(rate.messages for rate in self._rates)):
                return now
