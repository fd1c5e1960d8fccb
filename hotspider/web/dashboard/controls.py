"""A form's controls as a view of a file's keys. Only a control that was changed touches the text.

An input is named for its kind and its key, as in `words:match.any`, so a template is all that a key needs.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hotspider.editing.rules import as_list
from hotspider.editing.text import Keys, Place, changed, keys_of, plain_lines, value_at

Posted = Mapping[str, list[str]]

_WORD = re.compile(r'\s*(?:"([^"]*)"|([^,，、\n]+))')
_TESTS = ("equals", "min", "max", "regex")
_OFF = ("false", "no", "off", "0", "n", "f")


class Controls:
    def __init__(self, text: str, downloads: Path) -> None:
        """Raises YamlError or Mistake."""
        self._text, self._downloads = text, downloads
        self._given = keys_of(text)
        self.keys = {key: _long_form(key, value) for key, value in self._given.items()}

    def shown(self, kind: str, name: str) -> Any:
        """What the control starts with. None if the file says more than this kind of control can."""
        value = value_at(self.keys, _place(name))
        items = as_list(value)
        if kind == "conditions":
            return _as_rows(items)
        if kind == "flag":
            return name in ("enabled", "sitemaps") if value is None else str(value).lower() not in _OFF
        if not all(isinstance(item, str) for item in items):
            return None
        if kind == "many":
            return items
        if kind == "words":
            return ", ".join(f'"{item}"' if re.search("[,，、]", item) else item for item in items)
        if kind == "folder":
            return "".join(items).removeprefix(f"{self._downloads}/")
        return "\n".join(items) if kind == "lines" or len(items) < 2 else None

    def applied(self, posted: Posted) -> str:
        """The text, with what was changed in the form."""
        wanted = {}
        for input_name, typed in posted.items():
            kind, _, name = input_name.partition(":")
            shown = self.shown(kind, name) if name else None
            if shown is not None and (value := self._read(kind, typed)) != self._read(
                kind, _as_posted(shown)
            ):
                wanted[_place(name)] = value
        text = self._text
        for key in {place[0] for place in wanted if len(place) > 1}:
            if self.keys.get(key) != self._given.get(key):
                text = changed(text, (key,), self.keys[key])
        for place, value in wanted.items():
            text = changed(text, place, value)
        is_folder_cleared = wanted.get(("download", "to"), "") is None
        return changed(text, ("download",), None) if is_folder_cleared else text

    def _read(self, kind: str, typed: list[str]) -> Any:
        """None for a control that is left empty."""
        last = plain_lines(typed[-1]).strip()
        if kind == "flag":
            return last == "True"
        if kind == "many":
            return sorted(filter(None, typed)) or None
        if kind == "words":
            words = (quoted or plain.strip() for quoted, plain in _WORD.findall(last))
            return [_scalar(word) for word in words if word] or None
        if kind == "lines":
            return list(filter(None, map(str.strip, last.split("\n")))) or None
        if kind == "conditions":
            rows = zip(*[iter(map(str.strip, typed))] * 3, strict=False)
            return [
                {"field": field, test: _scalar(value)} for field, test, value in rows if field and value
            ] or None
        if kind == "folder":
            return str(self._downloads / last) if last else None
        return _scalar(last) if last else None


def _place(name: str) -> Place:
    return tuple(name.split(".", 1))


def _scalar(text: str) -> Any:
    """So that a number or a yes is written without quotes."""
    return int(text) if re.fullmatch("0|[1-9][0-9]{0,15}", text) else text == "true" or text


def _as_posted(shown: Any) -> list[str]:
    if not isinstance(shown, list):
        return [str(shown)]
    return [cell for item in shown for cell in (item if isinstance(item, tuple) else [item])] or [""]


def _as_rows(conditions: list[Any]) -> list[tuple[str, str, str]] | None:
    rows = []
    for one in conditions:
        if not isinstance(one, dict) or "field" not in one or len(one) == 1:
            return None
        for test in (key for key in one if key != "field"):
            # `regex` picks the text that the other tests see, so it cannot be split from them.
            if test not in _TESTS or not isinstance(one[test], str) or (test == "regex" and len(one) > 2):
                return None
            rows.append((one["field"], test, one[test]))
    return rows


def _long_form(key: str, value: Any) -> Keys | Any:
    if isinstance(value, dict) or value is None:
        return value
    if key == "digest":
        return {"at" if isinstance(value, list) or re.search("[:：]", value) else "every": value}
    return {"match": {"any": value}, "download": {"to": value}, "briefing": {"at": value}}.get(key, value)
