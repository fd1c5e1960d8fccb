"""Keeps an entry the same entry when what gave it its key is lost, or differs at every fetch."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote

from hotspider.config.fields import BUILT_IN_TYPES
from hotspider.items import Entry
from hotspider.parsing.fields import key_of

WHOLE_LINK = "*"
"""In place of a parameter's name: nothing in the list's links stays the same."""

_NAMES_A_THING = re.compile(r"p|v|no|\w*id", re.IGNORECASE)
_SPELLING = re.compile(r"^https?://(www\.)?|/+(?=[?#]|$)")
_ORIGIN = re.compile(r"^https?://[^/]+(?=/.)")
_MAX_LOOSE = 20

_Pair = tuple[Entry, Entry]


def value_of(entry: Entry, name: str) -> Any:
    return getattr(entry, name) if name in BUILT_IN_TYPES else entry.extra.get(name)


def keep_keys(entries: list[Entry], earlier: list[Entry], key: str | None, loose: Sequence[str]) -> list[str]:
    """Give each entry the key that it had in `earlier`, whatever has become of its link or id.

    `key` is the config's. `loose` is the link parameters that are known to change by themselves, which
    are left out of new keys. Returns them, with those that this visit has shown.
    """

    def identity(entry: Entry) -> tuple[str, str]:
        return key_of(partial(value_of, entry), key)

    known = {entry.key for entry in earlier}
    if not loose and (not known or known >= {entry.key for entry in entries}):
        return []
    same = _pairs(entries, earlier, lambda entry: _SPELLING.sub("", unquote(identity(entry)[1], "latin-1")))
    same += _pairs(entries, earlier, identity)
    namesakes = _pairs(entries, earlier, lambda entry: entry.title)
    relinked = []
    for new, old in namesakes:
        (field, value), (old_field, old_value) = identity(new), identity(old)
        if (
            field != old_field
            or new.key == old.key
            or _has_moved(value, old_value)
            or (field == "id" and not key and _is_renumbered(new, old))
        ):
            same.append((new, old))
        elif "://" in value and "://" in old_value and new.published == old.published:
            relinked.append((value, old_value))
    links = [value for entry in entries if "://" in (value := identity(entry)[1])]
    loose = sorted({*loose, *_loose_parts(relinked, len(namesakes), links)})[:_MAX_LOOSE]

    def steady(entry: Entry, value: str) -> str:
        if not loose or "://" not in value:
            return value
        return entry.title if WHOLE_LINK in loose else _without(value, loose)

    if loose:
        same += _pairs(entries, earlier, lambda entry: steady(entry, identity(entry)[1]))
    wanted = {id(entry): steady(entry, entry.key) for entry in entries}
    wanted |= {id(new): old.key for new, old in same}
    taken = {entry.key for entry in entries}
    for entry in entries:
        if entry.key not in known and wanted[id(entry)] not in taken:
            entry.key = wanted[id(entry)]
            taken.add(entry.key)
    return loose


def restore(entries: list[Entry], earlier: list[Entry], names: Iterable[str]) -> None:
    """Where an entry lacks one of these fields, give it the value that it had before."""
    known = {entry.key: entry for entry in earlier}
    for name in names:
        for entry in entries:
            value = value_of(known[entry.key], name) if entry.key in known else None
            if value is None or value_of(entry, name) is not None:
                continue
            if name in BUILT_IN_TYPES:
                setattr(entry, name, value)
            else:
                entry.extra[name] = value


def _pairs(entries: list[Entry], earlier: list[Entry], trait: Callable[[Entry], Hashable]) -> list[_Pair]:
    """Those that share a trait which no other entry of either list has."""

    def unique(among: list[Entry]) -> dict[Hashable, Entry]:
        traits = list(map(trait, among))
        counts = Counter(traits)
        return {one: entry for one, entry in zip(traits, among, strict=True) if counts[one] == 1}

    before = unique(earlier)
    return [(entry, before[one]) for one, entry in unique(entries).items() if one in before]


def _has_moved(value: str, old_value: str) -> bool:
    """They are the same, or differ only as a site's links do when it takes up https or a new name."""
    new, old = (_SPELLING.sub("", _ORIGIN.sub("", one)) for one in (value, old_value))
    return new == old


def _is_renumbered(new: Entry, old: Entry) -> bool:
    """Of two namesakes. A feed that changes its software gives its items new ids."""
    return bool(new.url and new.published) and (new.url, new.published) == (old.url, old.published)


def _loose_parts(relinked: list[tuple[str, str]], namesakes: int, links: list[str]) -> set[str]:
    """One title with a new link may be a new post, so a part is loose only if it tells no entries apart."""
    names: set[str] = set()
    for new, old in relinked:
        (address, pairs), (old_address, old_pairs) = _split(new), _split(old)
        if address == old_address:
            names |= {pair.partition("=")[0] for pair in {*pairs} ^ {*old_pairs}}
    names = {name for name in names if not _NAMES_A_THING.fullmatch(name)}
    if names and len({_without(link, names) for link in links}) < len(set(links)):
        names = set()
    unexplained = sum(_without(new, names) != _without(old, names) for new, old in relinked)
    return {WHOLE_LINK} if unexplained == namesakes >= 3 else names


def _split(link: str) -> tuple[str, list[str]]:
    """A fragment counts as a parameter called `#`."""
    address, _, fragment = link.partition("#")
    address, _, query = address.partition("?")
    return address, [*filter(None, query.split("&")), *([f"#={fragment}"] if fragment else [])]


def _without(link: str, names: Iterable[str]) -> str:
    address, pairs = _split(link)
    kept = [pair for pair in pairs if pair.partition("=")[0] not in names]
    query = "&".join(pair for pair in kept if not pair.startswith("#"))
    return (
        address + (query and f"?{query}") + "".join(f"#{pair[2:]}" for pair in kept if pair.startswith("#"))
    )
