"""Who may change the config folder. A route that does asks for a parameter `editor: CurrentEditor`."""

from typing import Annotated

from fastapi import Depends, Request

from hotspider.editing.editor import Editor
from hotspider.editing.refusals import Forbidden
from hotspider.web.tokens import is_cross_site


async def _current_editor(request: Request) -> Editor:
    editor: Editor | None = request.app.state.editor
    options = request.app.state.engine.store.options
    if not editor:
        raise Forbidden("This server only reads. Start it with `--edit` to allow changes.")
    # Even with a token: the one in a link is the readers', and the browser would add the editor's cookie.
    if is_cross_site(request):
        raise Forbidden("Changes from another site's page are refused.")
    if not request.state.may_edit:
        if not options.edit_token:
            raise Forbidden("The server's token only reads. Set `HOTSPIDER_EDIT_TOKEN` to allow changes.")
        raise Forbidden("Changes need the edit token. Sign in with it.")
    return editor


CurrentEditor = Annotated[Editor, Depends(_current_editor)]
