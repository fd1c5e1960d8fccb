"""What is valid in a watch, but most likely not what its author meant. The watch runs all the same."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from hotspider.config.fields import BUILT_IN_TYPES
from hotspider.config.templates import is_template, names_in
from hotspider.config.typos import Typo
from hotspider.config.values import did_you_mean
from hotspider.config.watches import MESSAGE_NAMES, Match, Watch


def typos(watch: Watch, sources: Sequence[Any]) -> Iterator[Typo]:
    """`sources` are all the lists and sites."""
    match = watch.match or Match()
    for key in ("any", "all", "none"):
        for keyword in getattr(match, key):
            if advice := _keyword_advice(keyword):
                yield ("match", key), f"`{keyword}` is looked for as one keyword, just so. {advice}"
    for pattern in match.regex:
        if re.fullmatch("[“‘].*[”’]", pattern.pattern):
            yield ("match", "regex"), "its curly quotes are looked for too. Use straight ones."
    if watch.message and not is_template(watch.message):
        yield ("message",), 'every alert will read the same. Its values are written as in "{{ title }}".'
    tags = {tag for source in sources for tag in source.tags} if watch.tags else set()
    for tag in sorted({*watch.tags} - tags):
        yield ("tags",), f"no source has the tag `{tag}`.{did_you_mean(tag, tags)}"
    yield from _misspelt_fields(watch, match, sources)


def _keyword_advice(keyword: str) -> str | None:
    if keyword.startswith('"'):
        return None
    if re.search(r"(^|\s)-[^\W\d]", keyword):
        return "In a list, put a space after each `-`. To leave a word out, use `none`."
    return "To find either of two, write [a, b]." if re.search(r"[|;；]|\sOR\s", keyword) else None


def _misspelt_fields(watch: Watch, match: Match, sources: Sequence[Any]) -> Iterator[Typo]:
    """Feeds and Python functions give fields that no file names, so only a near miss is reported."""
    used: list[Typo] = [
        *((("match", "fields"), name) for name in match.fields),
        *((("match", "where"), condition.field) for condition in match.where if condition.field),
        *((("changed",), name) for name in watch.changed),
        *((("message",), name) for name in sorted(names_in(watch.message or "") - MESSAGE_NAMES)),
    ]
    known = {*BUILT_IN_TYPES, "text", "summary", "rank", "key"}
    if all(name in known for _, name in used):
        return
    for source in sources:
        known |= {*source.fields, *getattr(getattr(source, "follow", None), "fields", ())}
    for path, name in used:
        if name not in known and (
            hint := did_you_mean(name, known | (MESSAGE_NAMES if "message" in path else set()))
        ):
            yield path, f"no source has the field `{name}`.{hint}"
