"""The small value types that config files share."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

T = TypeVar("T")

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|[smhdw])?")


def parse_duration(value: Any) -> float:
    """Seconds, from a number or from text such as `90s`, `10m`, `2h` or `7d`."""
    match = _DURATION.fullmatch(str(value).strip())
    if not match:
        raise ValueError("expected a duration: seconds, or such as 90s, 10m, 2h or 7d")
    return float(match[1]) * _UNIT_SECONDS[match[2] or "s"]


Duration = Annotated[float, BeforeValidator(parse_duration)]
OneOrMore = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class ConfigModel(BaseModel):
    """Refuses unknown keys, and takes each key's description from the docstring under it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)
