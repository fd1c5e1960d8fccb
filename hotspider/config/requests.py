"""What the keys that describe a request share: those of a source, and those of its `login`."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from hotspider.config.templates import Template, is_template
from hotspider.config.values import ConfigModel, parse_origin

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


class RobotsException(ConfigModel):
    """A recorded reason not to apply robots.txt's Allow and Disallow. Crawl-delay still holds."""

    ignore: str = Field(min_length=3)
    """Why, such as "a documented API whose terms allow this"."""
