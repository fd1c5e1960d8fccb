"""YAML as people type it: scalars stay the text typed, keys keep their lines, and typos get a hint."""

import codecs
import json
import re
from typing import Any

import yaml

from hotspider.config.values import KeyPath

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 30
MAX_VALUES = 50_000

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_SELECTOR_KEYS = {"rows", "fields", "embedded", "keep", "drop", "next", "wait_for", "click", "changes"}
_QUOTE_IT = "Put the value in single quotes."
# What a line that YAML refused, or a line before it, may have been meant as.
_TYPOS = {
    r"^ *\t": "the line is indented with a tab. YAML needs spaces.",
    r"^ *[\u3000\xa0]": "the line is indented with full-width or no-break spaces. YAML needs ordinary ones.",
    r"^[ -]*[\w-]+ *：": "the colon is a full-width `：`. YAML needs `:` and a space.",
    r"^[ -]*[\w-]+:[\u3000\xa0]": "the colon is followed by a full-width or no-break space. Use a plain one.",
    r"^```": "the line is a Markdown fence. Remove it.",
    r"^ *(?!https?:)[\w-]+:[^ \t:]": "a space is missing after the colon.",
}
_TYPOS_IN_VALUES = {
    r"(:|^ *-) +\{[{%]": f"YAML takes a value that starts with `{{{{` for a mapping. {_QUOTE_IT}",
    r"\"[^\"]*\\[^\"]*\"": "a backslash is special inside double quotes. Use single quotes.",
    r"[\[{].*\{\{": f"inside brackets, a template needs quotes. {_QUOTE_IT}",
    r": +([@*&!%`>|]|\[[^]]*]\S)": f"the value starts with a character that is special to YAML. {_QUOTE_IT}",
    r": +[^'\"{\[].*: ": f"the value holds a colon and a space. {_QUOTE_IT}",
}


class YamlError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def decode_file(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise YamlError(1, f"the file is larger than {MAX_BYTES // 1024**2} MB")
    try:
        return data.decode("utf-16" if data[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8")
    except UnicodeDecodeError as error:
        message = "the file is not UTF-8; it may have been saved as ANSI or GBK. Save it as UTF-8."
        raise YamlError(data.count(b"\n", 0, error.start) + 1, message) from None


def load_yaml(text: str) -> tuple[dict[str, Any], dict[KeyPath, int]]:
    """A file's mapping, and the line of every key and item in it. Raises YamlError."""
    reader = _EventReader(re.sub("\r\n?", "\n", text.lstrip("\ufeff")))
    try:
        return reader.read_file(), reader.lines
    except yaml.MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
        raise reader.typo(marks, f"not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        found = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise YamlError(line, "the file holds a control character. Save it as plain UTF-8 text.") from None


class _EventReader:
    """Builds values from the parser's events, so that the limits hold before anything is expanded."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._text_lines = text.split("\n")
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0
        self.lines: dict[KeyPath, int] = {}

    def read_file(self) -> dict[str, Any]:
        self._events = yaml.parse(self._text, _Loader)
        documents: list[Any] = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, ())) is not None:
                if documents:
                    raise YamlError(_line(event), "a file describes one source. Move this one to its own.")
                documents.append(value)
        if not documents:
            raise YamlError(1, "the file is empty")
        if not isinstance(documents[0], dict):
            raise self.typo([1], "expected `key: value` lines, such as `url: https://example.org/`")
        return documents[0]

    def typo(self, near: list[int], otherwise: str) -> YamlError:
        """The likeliest cause of a failure at these lines."""
        numbered = list(enumerate(self._text_lines, 1))
        before = [(number, text) for number, text in reversed(numbered) if number <= max(near)]
        there = [(number, text) for number, text in before if number in near]
        for typos, lines in ((_TYPOS, there), (_TYPOS_IN_VALUES, there), (_TYPOS, before[:3])):
            for number, text in reversed(lines):
                for pattern, message in typos.items():
                    if re.search(pattern, text[:500]):
                        return YamlError(number, message)
        return YamlError(min(near[0], len(self._text.rstrip().split("\n"))), otherwise)

    def _value(self, event: Any, path: KeyPath, in_brackets: bool = False) -> Any:
        if len(path) > MAX_DEPTH:
            raise YamlError(_line(event), f"nested more than {MAX_DEPTH} levels deep")
        before = self._count
        value: Any
        size = 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise YamlError(_line(event), f"`*` refers to an anchor, and there is none. {_QUOTE_IT}")
            value, size = self._anchors[event.anchor]
        elif event.tag:
            raise YamlError(_line(event), f"the value starts with `!`, which is special to YAML. {_QUOTE_IT}")
        elif isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, path, in_brackets)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(path)
        else:
            value = self._sequence(path, bool(event.flow_style))
        self._count += size
        if self._count > MAX_VALUES:
            raise YamlError(_line(event), f"the file expands to more than {MAX_VALUES:,} values")
        if event.anchor:
            self._anchors[event.anchor] = (value, self._count - before)
        return value

    def _sequence(self, path: KeyPath, in_brackets: bool) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            self.lines[(*path, len(items))] = _line(event)
            items.append(self._value(event, (*path, len(items)), in_brackets))
        return items

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line = _line(event)
            if not isinstance(event, yaml.ScalarEvent) or (not event.style and _is_typo(event.value)):
                raise self.typo([line], "expected a key, then `:` and a space")
            key_path = (*path, event.value)
            if event.value in mapping:
                raise YamlError(line, f"`{event.value}` is given twice: also on line {self.lines[key_path]}")
            self.lines[key_path] = line
            mapping[event.value] = self._value(next(self._events), key_path)
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return {**merged, **mapping}

    def _scalar(self, event: Any, path: KeyPath, in_brackets: bool) -> Any:
        text: str = event.value
        if event.style:
            return text
        line = _line(event)
        is_selector = not _SELECTOR_KEYS.isdisjoint(path)
        rest = "".join(self._text_lines[event.end_mark.line : event.end_mark.line + 1])[
            event.end_mark.column :
        ]
        if path and (is_selector or not text) and re.match(r"\s*#[^\s#]", rest):
            message = (
                f"YAML takes `{rest.strip()[:40]}` for a comment. {_QUOTE_IT} A comment starts with `# `."
            )
            raise YamlError(line, message)
        if in_brackets and re.search("[，、]", text):
            raise YamlError(line, "a full-width comma does not separate items. Use `,`, or quote the item.")
        if is_selector and text.startswith(("“", "‘")):
            raise YamlError(line, "the quotes are curly. YAML needs straight ones: ' or \".")
        if (not path or self.lines.get(path, line) < line) and _is_typo(text):
            raise self.typo([line], "expected a key, then `:` and a space")
        if (path[:1] == ("json",) or path[:2] == ("login", "json")) and _JSON_LITERAL.fullmatch(text):
            return json.loads(text)  # a request body needs real numbers
        return None if text in _NULLS else text


def _is_typo(text: str) -> bool:
    return bool(re.match(r"[\u3000\xa0]|[A-Za-z_-]+ *：|(?!https?:)(title|url|rows):[^ :]", text))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
