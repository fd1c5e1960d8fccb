"""The small value types that config files share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

import ada_url
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    WithJsonSchema,
)

T = TypeVar("T")
KeyPath = tuple[str | int, ...]

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|[smhdw])?")


def parse_duration(value: Any) -> float:
    """Seconds, from a number or from text such as `90s`, `10m`, `2h` or `7d`."""
    match = _DURATION.fullmatch(str(value).strip())
    if not match:
        raise ValueError("expected a duration: seconds, or such as 90s, 10m, 2h or 7d")
    return float(match[1]) * _UNIT_SECONDS[match[2] or "s"]


def parse_origin(url: str) -> str | None:
    """The scheme, host and port of an http or https URL as it was typed. None for any other text."""
    if not url.lower().startswith(("http://", "https://")) or not ada_url.check_url(url):
        return None
    return ada_url.URL(url).origin


def _check_url(url: str) -> str:
    if not parse_origin(url):
        raise ValueError("expected a URL that starts with http:// or https://")
    return url


def _check_encoding(label: str) -> str:
    from w3lib.encoding import resolve_encoding

    if not resolve_encoding(label):
        raise ValueError("expected an encoding that browsers know, such as utf-8, gbk, big5 or shift_jis")
    return label


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, with a space before it. Empty if none is near."""
    nearest = get_close_matches(word.lower(), list(choices), n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


class Mistake(ValueError):
    """Lets a check of a whole model point at the key that is wrong."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


@contextmanager
def at_key(*path: str | int) -> Iterator[None]:
    """Blame this key for a ValueError raised inside."""
    try:
        yield
    except ValueError as error:
        raise Mistake(str(error), *path, *getattr(error, "path", ())) from None


class ShortForm:
    """Tells the JSON Schema about a short form that a validator accepts. None: a list's single item."""

    def __init__(self, short_form: dict[str, Any] | None = None) -> None:
        self._short_form = short_form

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core_schema)
        return {"anyOf": [self._short_form or schema["items"], schema]}


DURATION_SCHEMA = {"type": ["string", "number"], "pattern": f"^{_DURATION.pattern}$", "title": "duration"}
Duration = Annotated[float, BeforeValidator(parse_duration), WithJsonSchema(DURATION_SCHEMA)]
OneOrMore = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value]), ShortForm()
]
WebUrl = Annotated[str, AfterValidator(_check_url)]
Encoding = Annotated[str, AfterValidator(_check_encoding)]


class ConfigModel(BaseModel):
    """Refuses unknown keys, and takes each key's description from the docstring under it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)
