"""Reading, saving, deleting and trying config files. These routes need `serve --edit`."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response

from hotspider.config.yaml_text import MAX_BYTES, decode_file
from hotspider.editing.folder import ConfigFile
from hotspider.editing.previews import Preview
from hotspider.editing.refusals import EditRefused
from hotspider.editing.validation import as_problems
from hotspider.errors import SourceError
from hotspider.web.context import CurrentEditor, body_of

router = APIRouter(tags=["editing"])

_YAML_BODY = {
    "requestBody": {"required": True, "content": {"application/yaml": {"schema": {"type": "string"}}}}
}


class YamlResponse(Response):
    media_type = "application/yaml; charset=utf-8"


async def _text(request: Request, editor: CurrentEditor) -> str:
    """It asks for the editor, so that nobody else's body is read."""
    with as_problems("body"):
        return decode_file(await body_of(request, MAX_BYTES))


async def _version(
    if_match: Annotated[
        str | None, Header(description="The ETag that the file had when it was read.")
    ] = None,
    if_none_match: Annotated[str | None, Header(description="`*` refuses to replace a file.")] = None,
) -> str | None:
    if if_none_match == "*":
        return ""
    return if_match.removeprefix("W/").strip('"') if if_match and if_match != "*" else None


Text = Annotated[str, Depends(_text)]
Version = Annotated[str | None, Depends(_version)]


@router.get("/configs/{name}", response_class=YamlResponse)
async def get_config(editor: CurrentEditor, name: str) -> Response:
    """A file's YAML, with its secrets hidden. It needs `serve --edit`, which also allows PUT and DELETE."""
    return _as_response((await editor.folder()).existing(name))


@router.put("/configs/{name}", response_class=YamlResponse, openapi_extra=_YAML_BODY)
async def put_config(editor: CurrentEditor, name: str, text: Text, version: Version) -> Response:
    """Save a file, and crawl its source. The answer is the file as it was saved."""
    is_new = (await editor.folder()).open(name).is_new
    return _as_response((await editor.save(name, text, version)).file, 201 if is_new else 200)


@router.delete("/configs/{name}", status_code=204)
async def delete_config(
    editor: CurrentEditor,
    name: str,
    version: Version,
    for_good: Annotated[
        bool, Query(description="Also delete what it has stored, and free its name.")
    ] = False,
) -> None:
    """Delete a file. What its source has stored stays, and so no other can take its name."""
    folder = await editor.folder()
    if not (for_good and name in folder.deleted() and folder.open(name).is_new):
        await editor.delete(name, version)
    if for_good:
        await editor.purge(name)


@router.post("/preview", openapi_extra=_YAML_BODY)
async def preview_config(
    editor: CurrentEditor,
    text: Text,
    name: Annotated[str, Query(description="The file that this is an edit of.")] = "",
) -> Preview:
    """What a config would give, or a watch would have matched in the last seven days. Nothing is stored."""
    folder = await editor.folder()
    validated = await editor.validate(folder.open(name or folder.name_for(text)), text)
    try:
        return await editor.preview(validated.sources[0])
    except SourceError as error:
        raise EditRefused("{reason}", reason=error) from None


def _as_response(file: ConfigFile, status: int = 200) -> Response:
    return YamlResponse(file.shown, status, {"ETag": f'"{file.version}"', "Cache-Control": "no-store"})
