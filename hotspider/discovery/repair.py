"""Brings a config in line with a list that was found, changing as little of it as will do."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, TypeGuard

from hotspider.config.files import Described, default_name, parse_file
from hotspider.config.lists import ListSource
from hotspider.config.source import Render
from hotspider.config.writing import changed, keys_of, value_at, with_key
from hotspider.config.yaml_text import load_yaml
from hotspider.discovery.evidence import Examples
from hotspider.discovery.search import FoundList, find_list
from hotspider.errors import SourceError, UsageError
from hotspider.items import Entry, utc_now
from hotspider.lists.identity import value_of
from hotspider.messages import Reply
from hotspider.parsing.fields import as_text
from hotspider.parsing.rows import extract

_MOST_EXAMPLES = 3
_SELECTOR_KEYS = ("select", "css", "xpath", "json")

Trial = Callable[[str], list[Entry]]
"""The entries that a config's text gives: none if it is invalid."""


def can_be_repaired(source: Described) -> TypeGuard[ListSource]:
    return isinstance(source, ListSource) and not source.python.rows and source.format != "pdf"


def trial_on(reply: Reply, path: Path, name: str) -> Trial:
    """For edits of the file at `path`, which describes the list `name`."""

    def trial(text: str) -> list[Entry]:
        try:
            edited = {each.name: each for each in parse_file(text, default_name(path), str(path))}[name]
            assert isinstance(edited, ListSource)
            return extract(edited, reply, utc_now()).entries
        except (UsageError, SourceError):
            return []

    return trial


def is_healthy(source: ListSource, entries: list[Entry], examples: Examples) -> bool:
    """Whether there are enough entries, the right ones, and no field has gone from all."""
    is_whole = all(any(value_of(entry, name) is not None for entry in entries) for name in source.fields)
    return (
        len(entries) >= max(1, source.min_rows)
        and is_whole
        and examples.allow(entry.title for entry in entries)
    )


def repaired(
    text: str, source: ListSource, finding: FoundList, reply: Reply, trial: Trial, earlier: list[Entry]
) -> str:
    """`earlier` is the last stored list, by whose values the user's own columns are found again."""
    found = finding.keys
    format = found.get("format", "html")
    if format != source.format:
        # The old selectors are in another language.
        text = with_key(text, ("format",), format)
        for name in ("fields", "keep", "drop"):
            text = changed(text, (name,), None) if getattr(source, name) else text
    for name in ("embedded", "rows"):
        if name not in found:
            text = changed(text, (name,), None) if getattr(source, name) else text
        elif load_yaml(text)[0].get(name) != found[name]:
            text = with_key(text, (name,), found[name])
    if "render" in found:
        text = _with_render(text, source.render, found["render"], found.get("rows"))
    for name, selector in found.get("fields", {}).items():
        if not _still_works(name, source, trial(text), finding.entries):
            text = with_key(text, ("fields", name), selector)
    for name in (name for name in source.fields if name not in ("title", "url")):
        text = _with_column_again(text, name, source, reply, trial, earlier)
    return text


def _with_column_again(
    text: str, name: str, source: ListSource, reply: Reply, trial: Trial, earlier: list[Entry]
) -> str:
    old = {entry.title: value for entry in earlier if (value := value_of(entry, name)) is not None}

    def agreement(edited: str) -> int:
        values = {entry.title: value_of(entry, name) for entry in trial(edited)}
        return sum(
            (value == old.get(title, ...)) + (value in old.values()) for title, value in values.items()
        )

    entries = trial(text)
    if not (old and entries) or agreement(text):
        return text
    listed = {entry.title for entry in entries}
    examples = dict.fromkeys(
        as_text(old[title]) for title in sorted(old, key=lambda title: title not in listed)
    )
    own = value_at(keys_of(text), ("fields", name))
    how = {key: own[key] for key in own if key not in _SELECTOR_KEYS} if isinstance(own, dict) else {}
    edits = [text]
    for example in islice(examples, _MOST_EXAMPLES):
        found = find_list(reply, Examples([entries[0].title], columns={name: example}), source.encoding)
        fields = found.keys.get("fields", {}) if found else {}
        for pick in filter(None, map(fields.get, (name, "price", "published", "heat"))):
            whole = {"select": pick, **how} if how and isinstance(pick, str) else pick
            edits.append(with_key(text, ("fields", name), whole))
    return max(dict.fromkeys(edits), key=agreement)


def _still_works(name: str, source: ListSource, entries: list[Entry], found: list[Entry]) -> bool:
    """A title or a link must be the one that was found. Another field, or a template, need only work."""
    if name != "title" and name not in source.fields:
        return True
    values = [value_of(entry, name) for entry in entries]
    is_built = any(pick.template or pick.regex for pick in source.fields.get(name, ()))
    if name not in ("title", "url") or (name == "url" and is_built):
        return sum(value is not None for value in values) > len(values) / 2
    right = {getattr(entry, name) for entry in found} - {None}
    return sum(value in right for value in values) > 0.8 * max(1, len(values))


def _with_render(text: str, old: Render | None, found: Any, rows: str | None) -> str:
    """Keep the clicks and scrolling, and replace what pointed at the old list."""
    if not old or (isinstance(found, dict) and not isinstance(load_yaml(text)[0].get("render"), dict)):
        return with_key(text, ("render",), found)
    if isinstance(found, dict):
        text = with_key(text, ("render", "capture"), found["capture"])
    elif old.capture:
        text = with_key(text, ("render", "capture"), None)
    if old.wait_for:
        in_markup = load_yaml(text)[0].get("format", "html") == "html"
        text = with_key(text, ("render", "wait_for"), rows if in_markup else None)
    return text
