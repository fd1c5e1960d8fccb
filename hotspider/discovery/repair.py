"""Brings a config in line with a list that was found, changing as little of it as will do."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeGuard

from hotspider.config.fields import BUILT_IN_TYPES
from hotspider.config.files import Described, default_name, parse_file
from hotspider.config.lists import ListSource
from hotspider.config.source import Render
from hotspider.config.writing import changed, with_key
from hotspider.config.yaml_text import load_yaml
from hotspider.discovery.evidence import Examples
from hotspider.discovery.search import FoundList
from hotspider.errors import SourceError, UsageError
from hotspider.items import Entry, utc_now
from hotspider.messages import Reply
from hotspider.parsing.rows import extract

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
    """Whether there are enough entries, the right ones, and no field of the three has gone from all."""
    configured = (name for name in ("url", "heat") if name in source.fields)
    is_whole = all(any(getattr(entry, name) is not None for entry in entries) for name in configured)
    return (
        len(entries) >= max(1, source.min_rows)
        and is_whole
        and examples.allow(entry.title for entry in entries)
    )


def repaired(text: str, source: ListSource, finding: FoundList, trial: Trial) -> str:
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
    return text


def _still_works(name: str, source: ListSource, entries: list[Entry], found: list[Entry]) -> bool:
    """A title or a link must be the one that was found. Another field, or a template, need only work."""
    if name != "title" and name not in source.fields:
        return True
    values = [getattr(entry, name) if name in BUILT_IN_TYPES else entry.extra.get(name) for entry in entries]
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
