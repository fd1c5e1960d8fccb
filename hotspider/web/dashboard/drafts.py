"""The state of the editor's page: a file's text with the changes that are not saved yet, and its controls."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from hotspider.config.files import Described
from hotspider.config.lists import ListSource
from hotspider.config.problems import BadFile
from hotspider.config.values import Mistake
from hotspider.config.writing import Keys, Place, changed, keys_of, plain_lines, value_at
from hotspider.config.yaml_text import MAX_BYTES, YamlError
from hotspider.editing.channels import channel_address
from hotspider.editing.editor import Editor
from hotspider.editing.folder import ConfigFile
from hotspider.editing.refusals import EditRefused
from hotspider.editing.rules import as_list, is_locked
from hotspider.editing.validation import ValidFile, as_problems
from hotspider.errors import Cause, HotspiderError, SourceError
from hotspider.web.context import CurrentEditor, form_of
from hotspider.web.dashboard.view import CurrentView, View

_MAX_FORM_BYTES = 4 * MAX_BYTES  # percent-encoding makes a text up to three times as long
_CHANNEL_FIELDS = ("service", "address", "secret", "server", "to")

Posted = Mapping[str, list[str]]

_TYPED_WORD = re.compile(r'\s*(?:"([^"]*)"|([^,，、\n]+))')
_FILTER_TESTS = ("equals", "min", "max", "regex")
_OFF_WORDS = ("false", "no", "off", "0", "n", "f")


@dataclass
class EditorState:
    view: View
    editor: Editor
    text: str
    name: str = ""
    """Empty for a new file, unless the visitor has typed one."""
    version: str = ""
    is_yaml: bool = False
    posted: Posted = field(default_factory=dict)
    faults: list[tuple[int | None, str]] = field(default_factory=list)
    """Each with its line."""

    def given(self, name: str) -> str:
        return self.posted.get(name, [""])[-1].strip()

    def apply_controls(self) -> None:
        if not self.is_yaml:
            with as_problems(self.name):
                self.text = Controls(self.text, self.editor.downloads).applied(self.posted)

    async def file(self) -> ConfigFile:
        folder = await self.editor.folder()
        return folder.open(self.name or folder.name_for(self.text))

    def with_new_channels(self) -> str:
        """These stay in their boxes until they are saved, so that no page is ever sent with one in it."""
        columns = (self.posted.get(f"channel-{name}", []) for name in _CHANNEL_FIELDS)
        rows = (dict(zip(_CHANNEL_FIELDS, row, strict=True)) for row in zip(*columns, strict=False))
        if not (added := list(filter(None, (channel_address(row["service"], row) for row in rows)))):
            return self.text
        with as_problems(self.name):
            return changed(self.text, ("notify",), [*as_list(keys_of(self.text).get("notify")), *added])

    async def validated(self, text: str | None = None) -> ValidFile:
        return await self.editor.validate(await self.file(), self.text if text is None else text)

    async def config(self) -> Described:
        return (await self.validated()).sources[0]

    async def open_list(self, text: str | None = None) -> ListSource:
        """The list, if its whole page may be shown."""
        validated = await self.validated(text)
        if not isinstance(source := validated.sources[0], ListSource) or is_locked(keys_of(validated.text)):
            raise EditRefused("This source can only be mended on the server, with `hotspider repair`.")
        return source

    def note(self, error: HotspiderError) -> None:
        if isinstance(error, BadFile):
            self.faults += [
                (problem.line, self.view.gist(Cause.CONFIG) + problem.message) for problem in error.problems
            ]
        elif isinstance(error, EditRefused):
            self.faults.append((error.line, self.view.explain(error)))
        elif (
            isinstance(error, SourceError) and error.cause == "address" and "--allow-private" in error.advice
        ):
            self.note(
                EditRefused("This address is on a private network, which needs `serve --allow-private`.")
            )
        else:
            self.faults.append((None, self.view.explain(error)))

    def render(self, **values: Any) -> Response:
        controls, locked = None, False
        with suppress(YamlError, Mistake, RecursionError):
            locked = bool(self.version) and is_locked(keys_of(self.text))
            controls = Controls(self.text, self.editor.downloads)
        self.is_yaml |= controls is None
        keys = controls.keys if controls else {}
        kind = keys.get("kind") if keys.get("kind") in ("site", "watch") else "list"
        response = self.view.render(
            "edit", draft=self, controls=controls, keys=keys, kind=kind, is_locked=locked, **values
        )
        response.headers["Cache-Control"] = "no-store"
        return response


async def _posted_draft(request: Request, view: CurrentView, editor: CurrentEditor) -> EditorState:
    posted = await form_of(request, _MAX_FORM_BYTES)
    draft = EditorState(view, editor, plain_lines(posted.get("text", [""])[-1]), posted=posted)
    draft.name, draft.version = draft.given("name"), draft.given("version")
    draft.is_yaml = draft.given("mode") == "yaml"
    return draft


PostedDraft = Annotated[EditorState, Depends(_posted_draft)]


class Controls:
    """A form's controls as a view of a file's keys. Only a control that was changed touches the text.

    An input is named for its kind and its key, as in `words:match.any`, so a key needs only a template.
    """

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
            return name in ("enabled", "sitemaps") if value is None else str(value).lower() not in _OFF_WORDS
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
            words = (quoted or plain.strip() for quoted, plain in _TYPED_WORD.findall(last))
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
            if (
                test not in _FILTER_TESTS
                or not isinstance(one[test], str)
                or (test == "regex" and len(one) > 2)
            ):
                return None
            rows.append((one["field"], test, one[test]))
    return rows


def _long_form(key: str, value: Any) -> Keys | Any:
    if isinstance(value, dict) or value is None:
        return value
    if key == "digest":
        return {"at" if isinstance(value, list) or re.search("[:：]", value) else "every": value}
    return {"match": {"any": value}, "download": {"to": value}, "briefing": {"at": value}}.get(key, value)
