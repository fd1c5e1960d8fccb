"""What a message says of an alert, to people and to programs."""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import Any, NamedTuple

from hotspider.config.catalogue import Catalogue
from hotspider.config.templates import TemplateContext, names_in
from hotspider.config.watches import Watch
from hotspider.errors import SourceError
from hotspider.health.advice import plain_advice
from hotspider.nested import with_times_as_text
from hotspider.parsing.fields import as_text
from hotspider.storage.alerts import Alert, Alerts
from hotspider.storage.entries import Entries, StoredEntry
from hotspider.storage.store import Store
from hotspider.storage.watches import CrawlResults
from hotspider.text.summaries import shortened

logger = logging.getLogger(__name__)

MAX_TITLE = 300
MAX_URL = 2000
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
# Discord, Feishu and WeCom obey these even in plain text, and would ring everyone in the room.
_MENTION = re.compile(r"<(?=at\b|[@!#])|@(?=everyone|here|all\b)", re.IGNORECASE)
_IN_RECORD = (
    "id",
    "watch",
    "kind",
    "source",
    "rank",
    "title",
    "url",
    "summary",
    "excerpt",
    "news",
    "also_on",
)

_UNRANKED = 10**9
_MOST_COLUMNS = 6
_LONGEST_CELL = 80


def one_line(text: str) -> str:
    line = _CONTROL_CHARACTERS.sub(" ", text).strip()
    return line if len(line) <= MAX_TITLE else line[: MAX_TITLE - 1] + "…"


def usable_link(url: str | None) -> str:
    return url if url and re.fullmatch(rf"https?://[^\s\x00-\x1f]{{1,{MAX_URL}}}", url) else ""


class Place(NamedTuple):
    best: int
    rank: int
    source: str

    def told(self, catalogue: Catalogue) -> str:
        return f"{catalogue.title_of(self.source)} #{self.rank}" + (
            f" (best #{self.best})" if self.best < self.rank else ""
        )


@dataclass(frozen=True, slots=True)
class CurrentRanks:
    """Where an alert's entry stands as it is sent, which may be hours after it was found."""

    places: list[Place]
    """Of the entry and of those that were folded into it, best first."""
    story_at: Place | None = None
    """Of its story, if that has done better under another title."""
    order: tuple[int, int, str] = (_UNRANKED, 0, "")


def describe(
    alert: Alert, catalogue: Catalogue, watch: Watch, ranks: CurrentRanks | None = None, translation: str = ""
) -> str:
    """`translation` is that of its title. Outages and prepared messages have their own words."""
    if alert.kind == "message":
        text = alert.excerpt or ""
    elif alert.kind == "failure":
        text = _outage(alert, catalogue, watch)
    else:
        translated = translation and f"[{watch.say('Translated by a model')}] {translation}"
        filled = watch.message and _filled(watch.message, alert, catalogue, ranks)
        text = filled or _usual(alert, catalogue, ranks, translated)
    return _MENTION.sub("\\g<0>\u200b", text)


def record(alert: Alert) -> dict[str, Any]:
    """As JSON can hold it."""
    values = {name: getattr(alert, name) for name in (*_IN_RECORD, "fields", "changes", "seen_at")}
    return dict(with_times_as_text(values))


def columns_told(alert: Alert, catalogue: Catalogue) -> dict[str, str]:
    """The columns that its list's file names, but for those whose change is the news."""
    if not (source := catalogue.lists.get(alert.source)):
        return {}
    columns = {}
    for name in source.columns:
        if (value := alert.fields.get(name)) is None or any(one["field"] == name for one in alert.changes):
            continue
        if isinstance(value, datetime):
            there = value.astimezone(source.zone)
            value = f"{there:%Y-%m-%d}" if there.time() == time() else f"{there:%Y-%m-%d %H:%M %Z}"
        if text := one_line(", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)):
            columns[name] = text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"
    return dict(islice(columns.items(), _MOST_COLUMNS))


def _outage(alert: Alert, catalogue: Catalogue, watch: Watch) -> str:
    """For whoever reads the channel. Its record has the words that `status` shows."""
    cause, source = alert.fields.get("cause"), catalogue.title_of(alert.source)
    phrase, values = plain_advice(cause, alert.excerpt or "")
    lines = [
        watch.say(
            "{source} is only partly read." if cause == "warning" else "{source} is failing.", source=source
        ),
        watch.say(phrase, **values),
        alert.news,
        watch.say("You may miss news until it works again. Sources, in the dashboard, has the details."),
    ]
    return "\n".join(one_line(line) for line in lines if line)


def _usual(alert: Alert, catalogue: Catalogue, ranks: CurrentRanks | None, translated: str) -> str:
    is_told_in_news = alert.excerpt and alert.excerpt.strip("…") in (alert.news or "")
    lines = [
        alert.title,
        translated,
        None if is_told_in_news else alert.excerpt,
        *(alert.news or "").split("\n"),
    ]
    lines.append(shortened(alert.summary) if alert.kind == "entry" else None)  # a later one has told it
    lines.append(" · ".join(f"{name}: {text}" for name, text in columns_told(alert, catalogue).items()))
    if (places := _places(alert, catalogue, ranks)) != alert.title:  # as one page's source is named
        lines.append(places)
    return "\n".join(filter(None, [*(one_line(line) for line in lines if line), usable_link(alert.url)]))


def _places(alert: Alert, catalogue: Catalogue, ranks: CurrentRanks | None) -> str:
    if not (ranks and ranks.places):
        first, *others = map(catalogue.title_of, (alert.source, *alert.also_on))
        return ", ".join([f"{first} #{alert.rank}" if alert.rank else first, *others])
    story = f"; story at {ranks.story_at.told(catalogue)}" if ranks.story_at else ""
    return ", ".join(place.told(catalogue) for place in ranks.places) + story


def _filled(template: str, alert: Alert, catalogue: Catalogue, ranks: CurrentRanks | None) -> str:
    """A value that an alert lacks is empty. If the template fails, the alert goes in the usual form."""
    fields = {name: _as_value(value) for name, value in alert.fields.items()}
    old = defaultdict(str, fields | {change["field"]: _as_value(change["old"]) for change in alert.changes})
    place = ranks.places[0] if ranks and ranks.places else alert
    news = "\n".join(map(one_line, (alert.news or "").split("\n")))
    values = {
        **dict.fromkeys(names_in(template) - {"now"}, ""),
        **fields,
        **{name: _as_value(getattr(alert, name)) for name in ("watch", "kind", "title", "excerpt")},
        "summary": one_line(alert.summary or ""),
        "source": place.source,
        "rank": place.rank or "",
        "places": _places(alert, catalogue, ranks),
        "url": usable_link(alert.url),
        "news": news,
        "old": old,
    }
    try:
        text = TemplateContext().render(template, values).strip()
    except SourceError as error:
        logger.warning("Watch %s: `message` was not used. %s", alert.watch, error)
        return ""
    tells_news = "news" in names_in(template) or ("old" in names_in(template) and alert.changes)
    return f"{text}\n{news}" if text and news and not tells_news else text


def _as_value(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return (
        value
        if isinstance(value, int | float | datetime)
        else ""
        if value is None
        else one_line(as_text(value))
    )


async def stories_of(store: Store, alerts: list[Alert]) -> dict[str, list[StoredEntry]]:
    """By each alert's entry, the entries of its story. Stories are brought up to date first."""
    entries = [alert.entry for alert in alerts if alert.entry]
    if not entries:
        return {}
    from hotspider.stories.grouping import update_stories

    await update_stories(store, wait=True)
    return await CrawlResults(store).stories(entries)


async def current_ranks(store: Store, alerts: list[Alert], *, with_stories: bool) -> dict[str, CurrentRanks]:
    """By each alert's id. In their `order`, outages lead, then the best placed, a story's together."""
    folded = await Alerts(store).folded_into(alerts)
    own = {alert.id: [one.entry or "" for one in (alert, *folded.get(alert.id, ()))] for alert in alerts}
    entries = await Entries(store).get({entry for ids in own.values() for entry in ids})
    stories = await stories_of(store, alerts) if with_stories else {}
    found = {}
    for alert in alerts:
        places = sorted(_place(entries[entry]) for entry in own[alert.id] if entry in entries)
        if not places:
            found[alert.id] = CurrentRanks([], order=(0 if alert.kind == "failure" else _UNRANKED, 0, ""))
            continue
        story = stories.get(alert.entry or "", [])
        best = min([places[0], *(_place(entry) for entry in story if entry.last_seen >= alert.seen_at)])
        spread = max(len(places), len({entry.source for entry in story}))
        order = (best.best, -spread, str(story[0].event) if story else "")
        found[alert.id] = CurrentRanks(places, best if best.best < places[0].best else None, order)
    return found


def _place(entry: StoredEntry) -> Place:
    return Place(entry.best_rank, entry.rank, entry.source)
