"""The state of the editor's page: a file's text with the changes that are not saved yet."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from hotspider.config.files import Described
from hotspider.config.lists import ListSource
from hotspider.config.problems import BadFile
from hotspider.config.values import Mistake
from hotspider.config.yaml_text import MAX_BYTES, YamlError
from hotspider.editing.channels import channel_address
from hotspider.editing.editor import Editor
from hotspider.editing.folder import ConfigFile
from hotspider.editing.refusals import Refused
from hotspider.editing.rules import as_list, is_locked
from hotspider.editing.text import changed, keys_of, plain_lines
from hotspider.editing.vetting import Vetted, as_problems
from hotspider.errors import Cause, HotspiderError, SourceError
from hotspider.web.bodies import form_of
from hotspider.web.dashboard.controls import Controls, Posted
from hotspider.web.dashboard.view import CurrentView, View
from hotspider.web.editing import CurrentEditor

_MAX_FORM_BYTES = 4 * MAX_BYTES  # percent-encoding makes a text up to three times as long
_CHANNEL_FIELDS = ("service", "address", "secret", "server", "to")


@dataclass
class Draft:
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

    async def vetted(self, text: str | None = None) -> Vetted:
        return await self.editor.vet(await self.file(), self.text if text is None else text)

    async def config(self) -> Described:
        return (await self.vetted()).sources[0]

    async def open_list(self, text: str | None = None) -> ListSource:
        """The list, if its whole page may be shown."""
        vetted = await self.vetted(text)
        if not isinstance(source := vetted.sources[0], ListSource) or is_locked(keys_of(vetted.text)):
            raise Refused("This source can only be mended on the server, with `hotspider repair`.")
        return source

    def note(self, error: HotspiderError) -> None:
        if isinstance(error, BadFile):
            self.faults += [
                (problem.line, self.view.gist(Cause.CONFIG) + problem.message) for problem in error.problems
            ]
        elif isinstance(error, Refused):
            self.faults.append((error.line, self.view.explain(error)))
        elif (
            isinstance(error, SourceError) and error.cause == "address" and "--allow-private" in error.advice
        ):
            self.note(Refused("This address is on a private network, which needs `serve --allow-private`."))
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


async def _posted_draft(request: Request, view: CurrentView, editor: CurrentEditor) -> Draft:
    posted = await form_of(request, _MAX_FORM_BYTES)
    draft = Draft(view, editor, plain_lines(posted.get("text", [""])[-1]), posted=posted)
    draft.name, draft.version = draft.given("name"), draft.given("version")
    draft.is_yaml = draft.given("mode") == "yaml"
    return draft


PostedDraft = Annotated[Draft, Depends(_posted_draft)]
