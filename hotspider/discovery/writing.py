"""Writes a config file, or changes some keys of one and leaves every other character as it was."""

import math
import re
from collections.abc import Mapping
from typing import Any

import yaml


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


def with_key(text: str, path: tuple[str, ...], value: Any) -> str:
    """`text`, which has `\\n` line ends, with the key at `path` set."""
    mapping: Any = yaml.compose(text, yaml.BaseLoader)
    while len(path) > 1 and isinstance(inner := _pair(mapping, path[0])[1], yaml.MappingNode) and inner.value:
        mapping, path = inner, path[1:]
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


def without_key(text: str, name: str) -> str:
    """`text` without the lines of a top-level key."""
    key, value = _pair(yaml.compose(text, yaml.BaseLoader), name)
    return text[: key.start_mark.index] + text[_line_end(text, _end(value)) + 1 :] if key else text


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
