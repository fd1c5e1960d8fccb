"""What the keys that describe a request share: those of a list, and those of its `login`."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator

from hotspider.config.templates import Template, is_template
from hotspider.config.values import parse_origin

_LITERAL_HOST = re.compile(r"https?://[^/?#{]+(?=[/?#]|$)", re.IGNORECASE)


def literal_origin(template: str) -> str | None:
    """The scheme and the host of a URL's template, if they are spelt out in it."""
    found = _LITERAL_HOST.match(template)
    return found[0] if found else None


def _check_url(text: str) -> str:
    starts_well = text.lower().startswith(("http://", "https://", "{{", "{%"))
    if not (starts_well if is_template(text) else parse_origin(text)):
        raise ValueError("expected a URL that starts with http:// or https://")
    return text


UrlTemplate = Annotated[Template, AfterValidator(_check_url)]


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
