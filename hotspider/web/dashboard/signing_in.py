"""The box that takes a token, and gives the browser a cookie for it."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from hotspider.web import tokens
from hotspider.web.context import form_of
from hotspider.web.dashboard.view import CurrentView, View
from hotspider.web.security import SIGN_IN_PATH

router = APIRouter()

_MAX_FORM_BYTES = 64 * 1024


@router.get(SIGN_IN_PATH)
async def sign_in_box(view: CurrentView) -> Response:
    """The security layer also shows it in place of a page that needs a token."""
    wanted = getattr(view.request.state, "wanted", None)
    back = f"{wanted.path}?{wanted.query}".removesuffix("?") if wanted else view.param("next")
    response = view.render("sign_in", 401 if wanted else 200, back=back, is_wrong=False)
    response.headers.update({"WWW-Authenticate": "Bearer"} if wanted else {})
    return response


@router.post(SIGN_IN_PATH)
async def sign_in(view: CurrentView) -> Response:
    form, options = await form_of(view.request, _MAX_FORM_BYTES), view.context.options
    given, back = (form.get(name, [""])[0].strip() for name in ("token", "next"))
    if not any(tokens.same(given, token) for token in (options.edit_token, options.token)):
        return view.render("sign_in", 401, back=back, is_wrong=True)
    return _going_to(back, view, given)


@router.post("/sign-out")
async def sign_out(view: CurrentView) -> Response:
    return _going_to("/", view, None)


def _going_to(path: str, view: View, token: str | None) -> Response:
    """The cookie that the browser had until now is ended."""
    options, request = view.context.options, view.request
    tokens.Cookies(options.data_dir).end(request, options.token, options.edit_token)
    is_ours = path.startswith("/") and not path.startswith(("//", "/\\")) and path.isprintable()
    return RedirectResponse(
        path if is_ours else "/", 303, {"Set-Cookie": tokens.cookie_header(request, token)}
    )
