"""Sets and removes keys in a file's text. The other keys keep their order, and every comment stays."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from hotspider.config.files import inherit
from hotspider.config.typos import mend_typos
from hotspider.config.yaml_text import YamlError, load_yaml
from hotspider.discovery.writing import with_key

Keys = dict[str, Any]
Place = tuple[str, ...]


def plain_lines(text: str) -> str:
    return re.sub("\r\n?", "\n", text.lstrip("\ufeff"))


def keys_of(text: str) -> Keys:
    """As validation will get them: with those that it inherits, and its typos mended.

    Raises YamlError or Mistake.
    """
    keys = inherit(load_yaml(text)[0])
    mend_typos(keys)
    return keys


def inherited_by(text: str) -> Keys:
    return inherit({key: value for key, value in load_yaml(text)[0].items() if key == "extends"})


def value_at(keys: Any, place: Place) -> Any:
    for step in place:
        keys = keys.get(step) if isinstance(keys, dict) else None
    return keys


def changed(text: str, place: Place, value: Any) -> str:
    """None removes the key, or cancels it if it is inherited."""
    if not (own := load_yaml(text)[0]):
        raise YamlError(1, "the file is empty")
    if value is not None or value_at(inherited_by(text), place) is not None:
        edited = with_key(text, place, value)
    else:
        edited = _without(text, place, own)
    return _with_lost_comments(edited, text, place)


def comments(text: str) -> Iterator[tuple[int, int]]:
    """Where each comment starts and ends. Raises YAMLError."""
    end = 0
    for token in yaml.scan(text, yaml.BaseLoader):
        for found in re.compile("#.*").finditer(text, end, token.start_mark.index):
            yield found.span()
        end = max(end, token.end_mark.index)


def _without(text: str, place: Place, own: Keys) -> str:
    parent = value_at(own, place[:-1])
    if not isinstance(parent, dict) or place[-1] not in parent:
        return text
    if len(parent) == 1 and len(place) > 1:
        return _without(text, place[:-1], own)
    # Once the value is a single word, the whole pair is on one line.
    text = with_key(text, place, "gone")
    mapping, index = _pair(text, place)
    key, value = mapping.value[index]
    start, end = key.start_mark.index, value.end_mark.index
    if not mapping.flow_style:
        return text[: start - key.start_mark.column] + text[end:].partition("\n")[2]
    if index:
        return text[:start].rstrip().removesuffix(",") + text[end:]
    return text[:start] + text[end:].lstrip().removeprefix(",").lstrip()


def _pair(text: str, place: Place) -> tuple[Any, int]:
    """The mapping that holds the key, and the key's index in it. Raises ValueError."""
    node: Any = yaml.compose(text, yaml.BaseLoader)
    for step in place:
        mapping, index = node, [key.value for key, _ in node.value].index(step)
        node = mapping.value[index][1]
    return mapping, index


def _with_lost_comments(edited: str, text: str, place: Place) -> str:
    """Those from inside the old value go above its key, or to the end if the key is gone."""
    before, after = (Counter(one[start:end] for start, end in comments(one)) for one in (text, edited))
    if not (lost := "".join(f"{comment}\n" for comment in (before - after).elements())):
        return edited
    lines = edited.removesuffix("\n").split("\n")
    line = load_yaml(edited)[1].get(place[:1], len(lines) + 1)
    return "\n".join([*lines[: line - 1], lost.removesuffix("\n"), *lines[line - 1 :]]) + "\n"
