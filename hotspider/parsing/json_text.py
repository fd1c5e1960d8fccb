"""JSON, also where it is wrapped in a script: JSONP, a variable, or a guard against inclusion."""

import json
import re
from collections.abc import Callable
from typing import Any

from hotspider.errors import Cause, SourceError
from hotspider.parsing.js_literal import read_literal

_WRAPPER = re.compile(
    r"""(?:\)]}',?|while\s?\(1\);|for\s?\(;;\);|/\*.{0,200}?\*/|try\s*\{|\s)*+
    (?:[\w$][^(){}<>\n]{0,200}?[(=]\s*|\(\s*)?(?:JSON\.parse\(\s*(?=["'])|(?=[{\[]))""",
    re.VERBOSE | re.DOTALL,
)
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def parse_json(text: str, *, embedded: bool = False) -> Any:
    """`embedded` text is cut from a page: its value is the first in it, and may be a JavaScript literal."""
    text = text.strip().lstrip("\ufeff")
    try:
        try:
            return _DECODER.decode(text)
        except ValueError:
            start = _start_of_value(text, embedded)
            if start is None or not (start or embedded):  # plain JSON that is broken is never guessed at
                raise
            return _script_value(text[start:])
    except RecursionError:
        raise SourceError(Cause.TOO_LARGE, "The JSON is nested too deeply.") from None
    except ValueError as error:
        if text.startswith("<"):
            message = "Expected JSON, but the site sent a page, which may be a login or block page."
            advice = "If the JSON is inside the page, point to it with `embedded`."
            raise SourceError(Cause.UNREADABLE, message, advice) from None
        reason = f"not valid JSON: {error}" if text else "empty"
        raise SourceError(
            Cause.UNREADABLE, f"The {'text found' if embedded else 'response'} is {reason}."
        ) from None


def _start_of_value(text: str, embedded: bool) -> int | None:
    found = _WRAPPER.match(text) or (re.search(r"(?=[{\[])", text) if embedded else None)
    return found.end() if found else None


def _script_value(text: str) -> Any:
    if text.startswith(("'", '"')):  # the argument of JSON.parse
        return _DECODER.decode(read_literal(text))
    try:
        return _DECODER.raw_decode(text)[0]
    except ValueError:
        return read_literal(text)


def map_leaves(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A copy of nested dicts and lists, with everything else in them converted."""
    if isinstance(value, dict):
        return {key: map_leaves(item, convert) for key, item in value.items()}
    return [map_leaves(item, convert) for item in value] if isinstance(value, list) else convert(value)
