"""Reads a request's body, up to a limit."""

from urllib.parse import parse_qs

from fastapi import HTTPException, Request

_MOST_FIELDS = 2000


async def body_of(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise HTTPException(413, f"The request is larger than {limit:,} bytes.")
    return bytes(body)


async def form_of(request: Request, limit: int) -> dict[str, list[str]]:
    text = (await body_of(request, limit)).decode(errors="replace")
    try:
        return parse_qs(text, keep_blank_values=True, max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise HTTPException(413, f"The form has more than {_MOST_FIELDS:,} fields.") from None
