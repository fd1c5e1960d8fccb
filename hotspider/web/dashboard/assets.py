"""The style sheets, the scripts and the icon, read as package data."""

from functools import cache
from hashlib import blake2b
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

from hotspider.reports.pages import style_sheet

router = APIRouter()

_TYPES = {
    "style.css": "text/css",
    "stories.css": "text/css",
    "editing.css": "text/css",
    "comparison.css": "text/css",
    "script.js": "text/javascript",
    "editing.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


@cache
def _content(name: str) -> bytes:
    if name == "comparison.css":  # reports have it too
        return style_sheet(name).encode()
    return (files("hotspider.web.dashboard") / "static" / name).read_bytes()


@cache
def asset_url(name: str) -> str:
    """It changes with the content, so browsers can keep the file for ever."""
    return f"/static/{name}?v={blake2b(_content(name), digest_size=4).hexdigest()}"


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _TYPES:
        raise HTTPException(404)
    return Response(
        _content(name), media_type=_TYPES[name], headers={"Cache-Control": "max-age=31536000, immutable"}
    )


@router.get("/favicon.ico")
async def favicon() -> Response:
    """Browsers ask for it beside JSON and feeds, which cannot name an icon."""
    return await asset("icon.svg")
