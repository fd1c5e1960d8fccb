"""What keeps a watch's alerts from arriving."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hotspider.config.catalogue import Catalogue, own_spiders
from hotspider.config.watches import Watch
from hotspider.errors import Notice
from hotspider.storage.alerts import Alerts, Outbox
from hotspider.storage.sources import SourceState
from hotspider.storage.store import Store
from hotspider.storage.watches import WatchStates


@dataclass(frozen=True, slots=True)
class ChannelHealth:
    watch: str
    channel: str
    waiting: int
    error: str | None
    """Why it did not take the last message."""


def is_named_by(watch: Watch, source: str) -> bool:
    return any(source == name or source.startswith(f"{name}.") for name in watch.sources)


def sources_of(watch: Watch, catalogue: Catalogue) -> list[str]:
    """The lists and sites that it reads, whether they are on or off."""
    return [
        source.name
        for source in (*catalogue.lists.values(), *catalogue.sites.values())
        if is_named_by(watch, source.name)
        or {*source.tags} & {*watch.tags}
        or not (watch.sources or watch.tags)
    ]


def watches_using(name: str, catalogue: Catalogue) -> list[str]:
    """Those that choose this file's sources, by name or by tag."""
    return [
        watch.name
        for watch in catalogue.watches.values()
        if watch.name != name
        and (watch.sources or watch.tags)
        and any(f"{source}.".startswith(f"{name}.") for source in sources_of(watch, catalogue))
    ]


def silencing(
    watch: Watch, catalogue: Catalogue, states: Mapping[str, SourceState], failures: int
) -> list[SourceState]:
    """The failing sources whose silence would pass for "no news": those that it names, or else all it has."""
    visited = [
        states[one] for one in sources_of(watch, catalogue) if one in states and catalogue.find(one).enabled
    ]
    # One page that has lost its price, or the part that matters, is as silent as one that does not answer.
    failing = [
        one for one in visited if max(one.failures, one.degraded_visits * watch.is_one_page) >= failures
    ]
    return failing if failing == visited else [state for state in failing if is_named_by(watch, state.name)]


@dataclass(frozen=True, slots=True)
class Silence:
    watch: str
    failing: list[SourceState]
    """Empty if it has no source that is on."""


def silences(catalogue: Catalogue, states: Mapping[str, SourceState]) -> Iterator[Silence]:
    for watch in (watch for watch in catalogue.watches.values() if watch.enabled):
        known = sources_of(watch, catalogue)
        has_none = watch.sources and not any(catalogue.find(one).enabled for one in known)
        if has_none and not {*known} >= {*watch.sources} and own_spiders():  # they may store the others
            has_none = False
        if (failing := silencing(watch, catalogue, states, 1)) or has_none:
            yield Silence(watch.name, failing)


async def channel_health(store: Store, catalogue: Catalogue) -> list[ChannelHealth]:
    """Of each channel of each watch that is on."""
    outbox = Outbox(store)
    states, unsent = await WatchStates(store).all(), await outbox.counts()
    rows = []
    for name, watch in catalogue.watches.items():
        for channel in watch.channel_ids if watch.enabled else ():
            waiting = await outbox.count(name, channel) if name in unsent else 0
            error = (
                states[name].channels.get(channel, {}).get("error") if waiting and name in states else None
            )
            rows.append(ChannelHealth(name, channel, waiting, error))
    return rows


async def watch_notices(store: Store, catalogue: Catalogue) -> dict[str, list[Notice]]:
    """By name, also of watches that no longer exist."""
    notices = defaultdict(list)
    for row in await channel_health(store, catalogue):
        if row.error:
            message = f"The channel {row.channel} has not taken {_count(row.waiting, 'alert')}. {row.error}"
            notices[row.watch].append(Notice(message, f"Try it with `hotspider watch {row.watch} --test`."))
    for name, notice in (await stranded(store, catalogue)).items():
        notices[name].append(notice)
    for typo in catalogue.warnings:
        notices[typo.name].append(Notice(typo.message, f"See line {typo.line} of its file."))
    return dict(notices)


async def stranded(store: Store, catalogue: Catalogue) -> dict[str, Notice]:
    """What waits for a watch or a channel that is gone. It is kept, since another worker may have them."""
    unsent, tasks = await Outbox(store).counts(), await Alerts(store).count_tasks()
    found = {}
    for name in sorted({*unsent, *tasks}):
        watch = catalogue.watches.get(name)
        if waiting := " and ".join(_unattended(watch, unsent.get(name, 0), tasks.get(name, 0))):
            state = (
                "was removed or cannot be read" if not watch else "has changed" if watch.enabled else "is off"
            )
            advice = f"Put it back as it was, or give them up with `hotspider watch {name} --drop`."
            found[name] = Notice(f"The watch {state}, so nothing will take its {waiting}.", advice)
    return found


def _unattended(watch: Watch | None, unsent: int, tasks: int) -> Iterator[str]:
    is_on = watch and watch.enabled
    if unsent and not (watch and is_on and watch.notify):
        yield _count(unsent, "unsent alert")
    if tasks and not (watch and is_on and (watch.download or watch.run)):
        yield _count(tasks, "waiting task")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
