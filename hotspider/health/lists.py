"""Judges a list's answer by what the list usually gives, and by what its file asks for."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from hashlib import blake2b
from statistics import fmean, median

from hotspider.config.lists import ListSource
from hotspider.errors import Notice
from hotspider.items import Entry
from hotspider.lists.identity import keep_keys, restore, value_of
from hotspider.parsing.decoding import looks_garbled
from hotspider.parsing.walls import has_notice_words, is_wall_link
from hotspider.storage.sources import Usual

TRUSTED_AFTER = 3
"""A doubtful answer is stored once this many visits in a row have given one, unless it is a wall."""
SETTLES_AFTER = timedelta(days=3)
"""A field that has been scarce for this long is taken to be so."""

_REMEMBERED = 50
_STEADY_VISITS = 10
_FEWEST_ALIKE = 3
_FEWEST_TO_JUDGE = 5
_NEARLY_ALL = 0.8
_TOO_MANY_FOR_CHANCE = 8


@dataclass(frozen=True, kw_only=True)
class Review:
    usual: Usual
    """As it is after this visit."""
    warnings: list[Notice] = field(default_factory=list)
    doubt: Notice | None = None
    """Why the answer is not to be stored."""
    lost_fields: list[str] = field(default_factory=list)


def review(
    source: ListSource,
    usual: Usual,
    entries: list[Entry],
    earlier: list[Entry],
    now: datetime,
    filtered: int = 0,
    untitled: int = 0,
) -> Review:
    """Judge the entries, and mend them from `earlier`, so that a bad answer destroys nothing."""
    _forget_shared_link(usual, entries, earlier)
    stuck = forget_stuck_heat(source, entries, earlier) if usual.rows else None
    reviewed = judge(source, usual, entries, earlier, now, filtered, untitled)
    if reviewed.doubt:
        return reviewed
    if stuck:
        others = [one for one in reviewed.warnings if not one.message.startswith("`heat` is missing")]
        reviewed = replace(reviewed, warnings=[stuck, *others])
    loose = keep_keys(entries, earlier, source.key, usual.loose_params)
    # Yesterday's heat would pass for a measurement of today.
    restore(
        entries, earlier, (name for name in reviewed.lost_fields if name != "heat" and name in usual.shares)
    )
    if reviewed.warnings:
        titles = {entry.key: entry.title for entry in earlier}
        for entry in entries:
            if looks_garbled(entry.title):
                entry.title = titles.get(entry.key, entry.title)
    return replace(reviewed, usual=replace(reviewed.usual, loose_params=loose))


def _forget_shared_link(usual: Usual, entries: list[Entry], earlier: list[Entry]) -> None:
    """Rows that each had a link of their own, and now all lead to one page such as /login, have lost them."""
    links = [entry.url for entry in earlier if entry.url]
    if "url" in usual.shares and len(set(links)) >= len(links) * 0.9 and is_uniform(entries, "url"):
        for entry in entries:
            entry.url = None


def forget_stuck_heat(source: ListSource, entries: list[Entry], earlier: list[Entry]) -> Notice | None:
    """Rows that had heats of their own, and now show one number such as 0, show a placeholder."""
    heats = Counter(entry.heat for entry in entries if entry.heat is not None)
    if not (heats and len(earlier) >= _FEWEST_ALIKE):
        return None
    [(heat, count)] = heats.most_common(1)
    is_everywhere = count >= max(heats.total() * _NEARLY_ALL, _FEWEST_TO_JUDGE if heat else _FEWEST_ALIKE)
    if not is_everywhere or fmean(entry.heat != heat for entry in earlier) < _NEARLY_ALL:
        return None
    for entry in entries:
        if entry.heat == heat:
            entry.heat = None
    message = f"`heat` is {heat} in {_rows(count, len(entries))}, so it is left out."
    return Notice(message, f"The site may have changed: see `hotspider try {source.name}`.")


def judge(
    source: ListSource,
    usual: Usual,
    entries: list[Entry],
    earlier: list[Entry],
    now: datetime,
    filtered: int = 0,
    untitled: int = 0,
) -> Review:
    """`earlier` is the last stored list. Rows were left out, `filtered` by the file or as `untitled`."""
    size = min(len(entries) + filtered, source.limit or len(entries) + filtered)
    garbled, shrunk = _garbled(entries), _shrunk(source, usual, size)
    walled = _walled(source, usual, entries, earlier)
    oddity = shrunk or walled or _one_title(source, usual, entries, earlier)
    if not oddity and garbled and usual.rows and not _garbled(earlier):
        oddity = garbled
    if oddity:
        digest = blake2b(ascii(sorted(_titles(entries))).encode(), digest_size=8).hexdigest()
        # What only looks like a menu may be the list after all, if it moves as a list does.
        is_wall = walled and (digest == usual.doubted or _says_wall(usual, entries, is_short=bool(shrunk)))
        if is_wall or usual.doubts + 1 < TRUSTED_AFTER:
            unless = "" if walled else f", unless {TRUSTED_AFTER} visits in a row say the same"
            told = [one.message for one in (shrunk, walled) if one] or [oddity.message]
            told.append(f"The last good list stands{unless}." if earlier else "Nothing is stored.")
            doubted = replace(usual, doubts=usual.doubts + 1, doubted=digest)
            return Review(usual=doubted, doubt=replace(oddity, message=" ".join(told)))
    warnings = list(dict.fromkeys(filter(None, (oddity or _thinned(source, usual, size), garbled))))
    is_first = usual.doubts + 1 == TRUSTED_AFTER
    if oddity and (garbled or not _is_alive(entries, earlier, is_first=is_first)):
        return Review(usual=replace(usual, doubts=usual.doubts + 1), warnings=warnings)
    if oddity:
        usual = replace(usual, rows=[], title_length=0)
    shares = _shares(source, entries)
    found = len(entries) + untitled
    if entries:
        shares["title"] = len(entries) / found
    lost = [name for name, share in shares.items() if _is_lost(source, usual, name, share, len(entries))]
    warnings += [
        _lost_field(source, name, shares[name], found if name == "title" else len(entries)) for name in lost
    ]
    return Review(usual=_learn(usual, entries, size, shares, lost, now), warnings=warnings, lost_fields=lost)


def _shrunk(source: ListSource, usual: Usual, size: int) -> Notice | None:
    """Some lists ebb and flow with the day, so it takes a sudden fall, or one far below their low tide."""
    if not (source.min_rows and usual.rows):
        return None
    before, low = usual.rows[-1], _low_tide(usual.rows)
    is_sudden = before >= _FEWEST_TO_JUDGE and size < before * 0.6 and size < median(usual.rows) / 2
    is_known = low >= _FEWEST_TO_JUDGE or len(usual.rows) >= _FEWEST_TO_JUDGE or _is_steady(usual.rows)
    is_far_below = size < low / 2 and is_known
    return _fewer_rows(source, usual, size) if is_sudden or is_far_below or size < (before - 2) / 2 else None


def _thinned(source: ListSource, usual: Usual, size: int) -> Notice | None:
    """A smaller loss, of a list that is always about as long. It is told until it has lasted some visits."""
    for end in range(len(usual.rows), max(len(usual.rows) - TRUSTED_AFTER, 0), -1):
        before, since = usual.rows[:end], [*usual.rows[end:], size]
        low = _low_tide(before)
        if source.min_rows and _is_steady(before) and max(since) < min(low * 0.75, low - 2):
            return _fewer_rows(source, replace(usual, rows=before), size)
    return None


def _is_steady(rows: list[int]) -> bool:
    """Of a few visits, it takes two or more that agree closely."""
    return len(rows) > 1 and _low_tide(rows) >= max(rows) * (0.9 if len(rows) >= _STEADY_VISITS else 0.95)


def _low_tide(rows: list[int]) -> int:
    return sorted(rows)[len(rows) // 10]


def _fewer_rows(source: ListSource, usual: Usual, size: int) -> Notice:
    rows = "1 row" if size == 1 else f"{size} rows"
    typical = max(median(usual.rows), usual.rows[-1])
    return Notice(f"It gave {rows}, and usually gives {typical:.0f}.", _wall_advice(source))


def _walled(source: ListSource, usual: Usual, entries: list[Entry], earlier: list[Entry]) -> Notice | None:
    """A wall can have as many links as the list had rows, but they are a menu's words and not its entries."""
    if not entries:
        return None
    telling = [entry.title for entry in entries if is_wall_link(entry.title)]
    is_replaced = bool(earlier) and _titles(entries).isdisjoint(_titles(earlier))
    if is_replaced and not telling and len(entries) < len(earlier) / 2:
        telling = [entry.title for entry in entries if has_notice_words(entry.title)]
    is_menu = is_replaced and (_is_terse(usual, entries) or len(telling) >= len(entries) / 10)
    if not (is_menu or is_mostly_wall(entries)):
        return None
    example = [*telling, entries[0].title][0]
    return Notice(
        f"Its rows look like the menu of a login page, such as “{example[:40]}”.", _wall_advice(source)
    )


def is_mostly_wall(entries: list[Entry]) -> bool:
    return sum(is_wall_link(entry.title) for entry in entries) > len(entries) / 2


def _says_wall(usual: Usual, entries: list[Entry], *, is_short: bool) -> bool:
    """One such title among many ordinary ones may be that of a film."""
    share = fmean(is_wall_link(entry.title) for entry in entries)
    return share >= 0.25 or (share > 0 and (is_short or _is_terse(usual, entries)))


def _is_terse(usual: Usual, entries: list[Entry]) -> bool:
    return len(entries) > 1 and _title_length(entries) < usual.title_length / 4


def _one_title(source: ListSource, usual: Usual, entries: list[Entry], earlier: list[Entry]) -> Notice | None:
    """The selector now finds a label, such as "Read more", or a template that no script has filled in."""
    had_many = usual.rows and (len(_titles(earlier)) >= _FEWEST_TO_JUDGE or usual.doubts >= TRUSTED_AFTER)
    if not (had_many and is_uniform(entries, "title")):
        return None
    return Notice(f"Every row has the same `title`, “{entries[0].title[:40]}”.", _wall_advice(source))


def is_uniform(entries: list[Entry], name: str) -> bool:
    """All the rows have one and the same value, and they are too many for that to be chance."""
    values = {value_of(entry, name) for entry in entries}
    return len(entries) >= _FEWEST_TO_JUDGE and len(values) == 1 and None not in values


def _wall_advice(source: ListSource) -> str:
    return f"The site may have changed or sent a login page: see `hotspider try {source.name}`."


def _garbled(entries: list[Entry]) -> Notice | None:
    count = sum(looks_garbled(entry.title) for entry in entries)
    if count <= len(entries) / 5:
        return None
    advice = "Set `encoding` to the one that the site uses, such as gbk, big5 or utf-8."
    return Notice(f"{count} of {len(entries)} titles are garbled, so the `encoding` is wrong.", advice)


def _is_alive(entries: list[Entry], earlier: list[Entry], *, is_first: bool) -> bool:
    """A list that has really shrunk keeps some entries, or goes on to get new ones. A wall does not."""
    titles, before = _titles(entries), _titles(earlier)
    return not titles.isdisjoint(before) if is_first else not titles <= before


def _shares(source: ListSource, entries: list[Entry]) -> dict[str, float]:
    return {
        name: fmean(value_of(entry, name) is not None for entry in entries)
        for name in source.field_names
        if entries and name != "title"
    }


def _is_lost(source: ListSource, usual: Usual, name: str, share: float, count: int) -> bool:
    if name not in usual.shares:
        return not share and _is_asked_for(source, name)
    least = usual.shares[name]
    if name == "title":  # a row without one is left out, which puts the ranks below it wrong
        return share < least * 0.85 and count * (least / share - 1) >= _FEWEST_ALIKE
    if not share:
        return least >= _NEARLY_ALL or least * count >= _TOO_MANY_FOR_CHANCE
    return least >= _NEARLY_ALL and share < least / 2 and count >= _FEWEST_TO_JUDGE


def _is_asked_for(source: ListSource, name: str) -> bool:
    """The file names it, and gives it no default."""
    picks = (source.follow and source.follow.fields.get(name)) or source.fields.get(name)
    return picks is not None and all(pick.default is None for pick in picks)


def _lost_field(source: ListSource, name: str, share: float, count: int) -> Notice:
    where = _rows(count - round(share * count), count)
    advice = f"The site may have changed: see `hotspider try {source.name}`."
    if _is_asked_for(source, name) and name != "title":
        advice += " If the field is often absent, give it `default: ''`."
    return Notice(f"`{name}` is missing from {where}.", advice)


def _rows(some: int, count: int) -> str:
    return "every row" if some == count else f"{some} of {count} rows"


def _learn(
    usual: Usual, entries: list[Entry], size: int, shares: dict[str, float], lost: list[str], now: datetime
) -> Usual:
    """Each field's usual share is its lowest, which creeps back up while the field does better."""
    known, since = dict(usual.shares), (usual.scarce_since or now) if lost else None
    if since and now - since > SETTLES_AFTER:
        known, since = {name: share for name, share in known.items() if name not in lost}, None
    for name, share in shares.items():
        if name not in lost and (share or name in known):
            least = known.get(name, share)
            known[name] = min(share, least + (share - least) / _REMEMBERED)
    length = _title_length(entries) if entries else usual.title_length
    length = (length + 3 * (usual.title_length or length)) / 4
    rows = [*usual.rows, size][-_REMEMBERED:]
    return replace(usual, rows=rows, shares=known, title_length=length, scarce_since=since, doubts=0)


def _titles(entries: list[Entry]) -> set[str]:
    return {entry.title for entry in entries}


def _title_length(entries: list[Entry]) -> float:
    """In bytes, by which Chinese and English of the same meaning are about as long."""
    return median(len(entry.title.encode(errors="replace")) for entry in entries)
