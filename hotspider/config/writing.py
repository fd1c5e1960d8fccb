"""Writes a config file, or sets and removes keys of one. Every other character, and every comment, stays."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from hotspider.config.files import inherit
from hotspider.config.typos import mend_typos
from hotspider.config.yaml_text import YamlError, load_yaml

Keys = dict[str, Any]
Place = tuple[str, ...]


def as_template(url: str) -> str:
    """A URL from outside, safe where templates are expanded: `{{ env.KEY }}` in it must stay text."""
    return url.replace("{", "%7B").replace("}", "%7D")


def config_text(keys: Mapping[str, Any]) -> str:
    lines = []
    for key, value in keys.items():
        if key == "fields":
            lines += ["fields:", *(f"  {name}: {_inline(pick)}" for name, pick in value.items())]
        else:
            lines.append(f"{key}: {_inline(value)}")
    return "\n".join(lines) + "\n"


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


def with_key(text: str, path: Place, value: Any) -> str:
    """`text`, which has `\\n` line ends, with the key at `path` set."""
    mapping, path = _innermost(text, path)
    for name in reversed(path[1:]):
        value = {name: value}
    spelt = _inline(value, in_brackets=mapping.flow_style)
    key, old = _pair(mapping, path[0])
    if key:
        return f"{text[: key.end_mark.index]}: {spelt}{text[_end(old) :]}"
    end = _end(mapping.value[-1][1])
    if mapping.flow_style:
        return f"{text[:end]}, {path[0]}: {spelt}{text[end:]}"
    end = _line_end(text, end)
    return f"{text[:end]}\n{' ' * mapping.value[0][0].start_mark.column}{path[0]}: {spelt}{text[end:]}"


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
    mapping, _ = _innermost(text, place)
    key, value = _pair(mapping, place[-1])
    start, end = key.start_mark.index, value.end_mark.index
    if not mapping.flow_style:
        return text[: start - key.start_mark.column] + text[end:].partition("\n")[2]
    if key is not mapping.value[0][0]:
        return text[:start].rstrip().removesuffix(",") + text[end:]
    return text[:start] + text[end:].lstrip().removeprefix(",").lstrip()


def _with_lost_comments(edited: str, text: str, place: Place) -> str:
    """Those from inside the old value go above its key, or to the end if the key is gone."""
    before, after = (Counter(one[start:end] for start, end in comments(one)) for one in (text, edited))
    if not (lost := "".join(f"{comment}\n" for comment in (before - after).elements())):
        return edited
    lines = edited.removesuffix("\n").split("\n")
    line = load_yaml(edited)[1].get(place[:1], len(lines) + 1)
    return "\n".join([*lines[: line - 1], lost.removesuffix("\n"), *lines[line - 1 :]]) + "\n"


def _innermost(text: str, path: Place) -> tuple[Any, Place]:
    """The deepest mapping on the way to `path`, and the rest of the way."""
    mapping: Any = yaml.compose(text, yaml.BaseLoader)
    while len(path) > 1 and isinstance(inner := _pair(mapping, path[0])[1], yaml.MappingNode) and inner.value:
        mapping, path = inner, path[1:]
    return mapping, path


def _pair(mapping: Any, name: str) -> tuple[Any, Any]:
    return next(((key, value) for key, value in mapping.value if key.value == name), (None, None))


def _end(node: Any) -> int:
    """A block's own end mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    start, end = node.start_mark, node.end_mark
    return int(start.index + len(start.buffer[start.pointer : end.pointer].rstrip()))


def _line_end(text: str, index: int) -> int:
    return (text + "\n").index("\n", index)


def _inline(value: Any, in_brackets: bool = False) -> str:
    flow = in_brackets or isinstance(value, dict | list)
    text = yaml.dump(
        [value], Dumper=_Dumper, allow_unicode=True, sort_keys=False, default_flow_style=flow, width=math.inf
    )
    return text.removesuffix("\n")[1:-1] if flow else text.removesuffix("\n").removeprefix("- ")


class _Dumper(yaml.SafeDumper):
    def choose_scalar_style(self) -> str:
        """Keeps a value on one line, and quotes the punctuation that our reader takes for a typo."""
        text = self.event.value  # type: ignore[union-attr]
        if not text.isprintable():
            return '"'
        return "'" if re.search("[，、“‘：]", text) else str(super().choose_scalar_style())
