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
from hotspider.config.sites import SiteSource
from hotspider.config.values import Mistake
from hotspider.config.writing import Keys, Place, changed, keys_of, plain_lines, value_at
from hotspider.config.yaml_text import MAX_BYTES, YamlError
from hotspider.editing.channels import channel_address
from hotspider.editing.editor import Editor
from hotspider.editing.folder import ConfigFile
from hotspider.editing.refusals import EditRefused
from hotspider.editing.rules import as_list, is_locked
from hotspider.editing.validation import ValidFile, as_problems
from hotspider.errors import Cause, HotspiderError, SourceError, Translatable, UsageError
from hotspider.web.context import CurrentEditor, form_of
from hotspider.web.dashboard.view import CurrentView, View, phrase_of

_MAX_FORM_BYTES = 4 * MAX_BYTES  # percent-encoding makes a text up to three times as long
_MOST_UNDONE = 20
_CHANNEL_FIELDS = ("service", "address", "secret", "server", "to")

Posted = Mapping[str, list[str]]

_TYPED_WORD = re.compile(r'\s*(?:"([^"]*)"|([^,，、;；\n]+))')
_FILTER_TESTS = ("equals", "min", "max", "regex")
_OFF_WORDS = ("false", "no", "off", "0", "n", "f")


@dataclass(frozen=True)
class Fault:
    text: str
    details: str = ""
    """For those who read English and know the config's keys."""
    line: int | None = None
    key: str = ""
    """Of the control that it is about."""


class NeedsUnit(UsageError):
    def __init__(self, phrase: Translatable, key: str) -> None:
        super().__init__(phrase)
        self.key = key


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
    faults: list[Fault] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    """The text before each click that can be taken back."""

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

    def channel_name(self, stand_in: str) -> str:
        return self.view.channel_name(
            stand_in.replace("://hidden", ""), self.view.context.catalogue.watches.get(self.name)
        )

    def means_everything(self) -> bool:
        """Whether it is a watch with nothing to look for, which would tell of every entry."""
        keys = keys_of(self.text)
        return keys.get("kind") == "watch" and not any(map(keys.get, ("match", "failures", "briefing")))

    async def validated(self, text: str | None = None) -> ValidFile:
        return await self.editor.validate(await self.file(), self.text if text is None else text)

    async def config(self) -> Described:
        return (await self.validated()).sources[0]

    async def open_page(self) -> SiteSource | None:
        """None for another kind."""
        source = await self.config() if keys_of(self.text).get("kind") == "page" else None
        if source and is_locked(keys_of(self.text)):
            raise EditRefused("This source can only be mended on the server.")
        return source if isinstance(source, SiteSource) else None

    async def open_list(self, text: str | None = None) -> ListSource:
        """The list, if its whole page may be shown."""
        validated = await self.validated(text)
        if not isinstance(source := validated.sources[0], ListSource) or is_locked(keys_of(validated.text)):
            raise EditRefused("This source can only be mended on the server.")
        return source

    def note(self, error: HotspiderError) -> None:
        view = self.view
        if isinstance(error, BadFile) and self.is_yaml:
            self.faults += [
                Fault(view.gist(Cause.CONFIG) + one.message, line=one.line) for one in error.problems
            ]
        elif isinstance(error, BadFile):
            messages = (problem.message for problem in error.problems)
            self.faults += [
                Fault(view.advice(Cause.CONFIG, one), one, key=one.partition(":")[0]) for one in messages
            ]
        elif phrase_of(error) and not isinstance(error, SourceError):
            line, key = getattr(error, "line", None), getattr(error, "key", "")
            self.faults.append(Fault(view.explain(error), line=line, key=key))
        else:
            self.faults.append(Fault(view.advice(getattr(error, "cause", None), str(error)), str(error)))

    def render(self, **values: Any) -> Response:
        controls, locked = None, False
        with suppress(YamlError, Mistake, RecursionError):
            locked = bool(self.version) and is_locked(keys_of(self.text))
            controls = Controls(self.text, self.editor.downloads)
        self.is_yaml |= controls is None
        keys = controls.keys if controls else {}
        kind = keys.get("kind") if keys.get("kind") in ("site", "page", "watch") else "list"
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
    draft.earlier = list(map(plain_lines, posted.get("earlier", [])[-_MOST_UNDONE:]))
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
            is_on = name in ("enabled", "sitemaps") or (name == "article" and self.keys.get("kind") == "site")
            return is_on if value is None else str(value).lower() not in _OFF_WORDS
        if not all(isinstance(item, str) for item in items):
            return None
        if kind == "many":
            return items
        if kind == "words":
            return ", ".join(f'"{item}"' if re.search("[,，、;；]", item) else item for item in items)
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
                _check_unit(kind, name, value)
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
        if kind == "percent":
            return f"{last.rstrip('%％ ')}%" if last else None
        if kind == "folder":
            return str(self._downloads / last) if last else None
        return _scalar(last) if last else None


def _check_unit(kind: str, name: str, value: Any) -> None:
    """A file takes a bare number as seconds or bytes, which nobody who types one in a box means."""
    if not re.fullmatch(r"[\d.．]+", str(value)):
        return
    if kind == "duration":
        raise NeedsUnit(
            Translatable("Add a unit: {n}m for minutes, {n}h for hours or {n}d for days.", n=value), name
        )
    if kind == "size":
        raise NeedsUnit(Translatable("Add a unit, as in {n}MB.", n=value), name)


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
