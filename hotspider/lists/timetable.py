"""What one visit to a list amounts to, and when the next is due."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from hotspider.config.lists import ListSource
from hotspider.errors import Cause, Notice, SourceError
from hotspider.items import Entry, Snapshot
from hotspider.scheduling import revisit
from hotspider.scheduling.hosts import Resting
from hotspider.storage.clock import is_ahead
from hotspider.storage.sources import SourceState, Usual


@dataclass(kw_only=True)
class ListVisit:
    source: ListSource
    state: SourceState
    """As it is after the visit."""
    snapshot: Snapshot | None = None
    new: int = 0
    """How many entries the previous snapshot did not have."""
    error: SourceError | None = None
    kept_response: Path | None = None
    seconds: float = 0.0
    is_stored: bool = False
    """Another run made this visit, and has stored it."""
    written: asyncio.Event | None = None
    """Given by the storing pipeline, which sets it when it is done."""

    @property
    def is_doubted(self) -> bool:
        """The list answered, but with nothing that we trust."""
        return bool(self.error) and not self.state.failures


def due_at(source: ListSource, state: SourceState) -> datetime | None:
    """None means now: it was never visited, it has been edited since, or the clock has been set back."""
    if not (state.last_attempt and state.next_visit) or state.extraction_id != source.extraction_id:
        return None
    if is_ahead(state.last_attempt):
        return None
    # Worked out afresh, so that an edit of `revisit` applies at once.
    return state.last_attempt + timedelta(seconds=_interval(source, state))


def good_visit(
    source: ListSource,
    state: SourceState,
    snapshot: Snapshot,
    before: Snapshot | None,
    warnings: Sequence[Notice] = (),
) -> ListVisit:
    earlier = {entry.key: entry for entry in before.entries} if before else {}
    new = sum(entry.key not in earlier for entry in snapshot.entries)
    unchanged = sum(is_unchanged(entry, earlier) for entry in snapshot.entries)
    history, now = revisit.History(**state.history), snapshot.taken_at
    was_edited = state.extraction_id != source.extraction_id
    if before and before.taken_at < now and not was_edited:
        history = revisit.observe_list(
            history, (now - before.taken_at).total_seconds(), new, len(snapshot.entries)
        )
    differs = not unchanged == len(earlier) == len(snapshot.entries)
    state = state.succeeded(
        now, changed=not state.last_change or (differs and not was_edited), warnings=warnings
    )
    state = replace(state, history=asdict(history), rows=len(snapshot.entries))
    return ListVisit(source=source, state=_scheduled(source, state, now), snapshot=snapshot, new=new)


def failed_visit(source: ListSource, state: SourceState, error: SourceError, now: datetime) -> ListVisit:
    # Without validators, the next success cannot be a 304 that vouches for a list which we never read.
    state = replace(state.failed(now, error), etag=None, last_modified=None)
    if isinstance(error, Resting):
        state = replace(state, rests_until=now + timedelta(seconds=error.seconds))
    if state.extraction_id != source.extraction_id:
        state = replace(state, usual=Usual(), warnings=[])
    return ListVisit(source=source, state=_scheduled(source, state, now), error=error)


def doubted_visit(source: ListSource, state: SourceState, doubt: Notice, now: datetime) -> ListVisit:
    """Nothing is stored, and the list is asked again as soon as after a failure."""
    answered = state.succeeded(now, changed=False, warnings=[doubt])
    state = replace(answered, last_success=state.last_success, etag=None, last_modified=None)
    error = SourceError(Cause.TOO_FEW_ROWS, doubt.message, doubt.advice)
    return ListVisit(source=source, state=_scheduled(source, state, now), error=error)


def is_unchanged(entry: Entry, earlier: dict[str, Entry]) -> bool:
    return entry.key in earlier and _content(entry) == _content(earlier[entry.key])


def _scheduled(source: ListSource, state: SourceState, now: datetime) -> SourceState:
    interval = _interval(source, state)
    next_visit = now + timedelta(seconds=interval)
    return replace(state, interval=interval, next_visit=next_visit, extraction_id=source.extraction_id)


def _interval(source: ListSource, state: SourceState) -> float:
    doubts = state.usual.doubts if state.last_success != state.last_attempt else 0
    if state.failures or doubts:
        rest = (
            (state.rests_until - state.last_attempt).total_seconds()
            if state.rests_until and state.last_attempt
            else 0
        )
        return max(rest, revisit.error_interval(state.failures or doubts, source.revisit))
    return revisit.next_list_interval(revisit.History(**state.history), source.revisit)


def _content(entry: Entry) -> tuple[object, ...]:
    """Not `published`, which moves by itself where a site writes "2 hours ago"."""
    return entry.rank, entry.title, entry.url, entry.heat, entry.extra
