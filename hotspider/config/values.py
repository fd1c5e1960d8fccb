"""The small value types that config files share."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

import ada_url
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    GetJsonSchemaHandler,
    PlainSerializer,
    WithJsonSchema,
)

T = TypeVar("T")
KeyPath = tuple[str | int, ...]

_UNIT_NAMES = {
    0.001: "ms",
    1: "s S sec secs second seconds 秒 秒钟 秒鐘",
    60: "m min mins minute minutes 分 分钟 分鐘",  # M may be a month
    3600: "h H hr hrs hour hours 小时 小時 个小时 個小時",
    86400: "d D day days 天",
    604800: "w W week weeks 周 週 星期 个星期 個星期",
}
UNIT_SECONDS = {name: seconds for seconds, names in _UNIT_NAMES.items() for name in names.split()}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?([^\d\s.]*)")


def parse_duration(value: Any) -> float:
    """Seconds, from a number or from text such as `90s`, `10m`, `2 hours` or `7天`."""
    match = _DURATION.fullmatch(unicodedata.normalize("NFKC", str(value)).strip())
    unit = (match[2].lower() if len(match[2]) > 1 else match[2] or "s") if match else ""
    if not match or unit not in UNIT_SECONDS:
        raise ValueError("expected a duration: seconds, or such as 90s, 10m, 2h or 7d")
    return float(match[1]) * UNIT_SECONDS[unit]


def _parse_kept_time(value: Any) -> float:
    if re.fullmatch(r"[\d.\s]+m?", unicodedata.normalize("NFKC", str(value)).strip()):  # m may mean months
        raise ValueError("what is older is deleted, so this needs a clear unit, such as 90d, 12w or 30min")
    return parse_duration(value)


def _check_kept_size(value: Any) -> Any:
    if not (isinstance(value, ByteSize) or str(value).strip()[-1:].isalpha()):
        raise ValueError("what is beyond it is deleted, so this needs a unit, such as 500MB or 20GB")
    return value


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


def split_at_commas(*texts: str) -> list[str]:
    """The names in texts such as `a, b` or `甲，乙、丙`, each once and in order."""
    names = (name.strip() for text in texts for name in re.split("[,，、]", text))
    return list(dict.fromkeys(filter(None, names)))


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
KeptTime = Annotated[
    float, BeforeValidator(_parse_kept_time), PlainSerializer(lambda seconds: f"{seconds:f}s")
]
KeptSize = Annotated[ByteSize, BeforeValidator(_check_kept_size)]
"""Limits beyond which data is deleted. A bare number is refused: as seconds or bytes, it would delete all."""
OneOrMore = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value]), ShortForm()
]
WebUrl = Annotated[str, AfterValidator(_check_url)]
Encoding = Annotated[str, AfterValidator(_check_encoding)]


class ConfigModel(BaseModel):
    """Refuses unknown keys, and takes each key's description from the docstring under it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


def matches_any(patterns: Iterable[re.Pattern[str]], url: str) -> bool:
    """People write 新闻 in a pattern, where the URL has %E6%96%B0%E9%97%BB."""
    return any(pattern.search(url) or pattern.search(unquote(url)) for pattern in patterns)
