"""What the keys that describe a request share: those of a source, and those of its `login`."""

import re
from base64 import b64encode
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from pydantic import AfterValidator, Field

from hotspider.config.templates import Template, is_template
from hotspider.config.values import ConfigModel, Mistake, parse_origin
from hotspider.nested import strings_in

_LITERAL_HOST = re.compile(r"https?://[^/?#{]+(?=[/?#]|$)", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"^(https?://)([^/?#{]+)@", re.IGNORECASE)


def literal_origin(template: str) -> str | None:
    """The scheme and the host of a URL's template, if they are spelt out in it."""
    found = _LITERAL_HOST.match(template)
    return found[0] if found else None


def with_password_in_header(keys: Any, url_key: str, *other_url_keys: str) -> Any:
    """A source's keys, with a `user:password@` moved out of its URLs, where every link would inherit it."""
    given = keys.get(url_key) if isinstance(keys, dict) else None
    urls = list(strings_in(given))
    if not (logins := {found[2] for url in urls if (found := _LOGIN_IN_URL.match(url))}):
        return keys
    others = strings_in(
        [one.get("url") if isinstance(one, dict) else one for one in map(keys.get, other_url_keys)]
    )
    origins = {parse_origin(origin) for url in (*urls, *others) if (origin := literal_origin(url))}
    headers = keys.get("headers") or {}
    if len(logins) > 1 or len(origins) > 1 or not isinstance(headers, dict):
        raise Mistake(
            "a password in a URL is for one host: give the other hosts a file of their own", url_key
        )
    user, _, password = logins.pop().partition(":")
    if not any(str(name).lower() == "authorization" for name in headers):
        login = b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
        headers = {**headers, "Authorization": f"Basic {login}"}
    bare = [_LOGIN_IN_URL.sub(r"\1", url) for url in urls]
    return {**keys, url_key: bare[0] if isinstance(given, str) else bare, "headers": headers}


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
