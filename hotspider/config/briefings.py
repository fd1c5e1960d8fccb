"""A watch's `briefing`."""

import re
from datetime import time
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from hotspider.config.values import ConfigModel, OneOrMore

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CHINESE_DAYS = {**{day: number for number, day in enumerate("一二三四五六日")}, "天": 6}
_SLOT = re.compile(
    r"(?:(?P<day>[a-z]{3,9})\.?|每?(?:周|週|星期)(?P<chinese>[一二三四五六日天]))?\s*"
    r"(?P<hour>[01]?\d|2[0-3])[:：](?P<minute>[0-5]\d)"
)


class Slot(NamedTuple):
    at: time
    weekday: int | None
    """From 0 for Monday. None is every day."""

    def __str__(self) -> str:
        return ("" if self.weekday is None else f"{_DAYS[self.weekday][:3]} ") + f"{self.at:%H:%M}"


def _slot(value: Any) -> Slot:
    found = _SLOT.fullmatch(str(value).strip("“” ").lower())
    days = [number for number, day in enumerate(_DAYS) if found and day.startswith(found["day"] or "-")]
    if not found or (found["day"] and not days):
        raise ValueError('expected a time such as "08:00" or "mon 09:00", and several in brackets')
    weekday = days[0] if days else _CHINESE_DAYS.get(found["chinese"])
    return Slot(time(int(found["hour"]), int(found["minute"])), weekday)


_TypedSlot = Annotated[Slot, PlainValidator(_slot), PlainSerializer(str), WithJsonSchema({"type": "string"})]


class Briefing(ConfigModel):
    """A ranked summary at set times, in place of single alerts. Times alone are short for `at`."""

    at: OneOrMore[_TypedSlot] = Field(min_length=1)
    """Times in `HOTSPIDER_TIMEZONE`: `08:00` for every day, or `mon 09:00` for every week."""
    top: int = Field(10, ge=1, le=100)
    """The most stories in one briefing."""
    compare: OneOrMore[str] = Field([], max_length=12)
    """Subjects to compare in it. Each is a watch's name, or keywords with commas between."""
    lang: Literal["en", "zh"] | None = None
    """Its language. Default: Chinese if the watch's name, title or keywords are."""

    @model_validator(mode="before")
    @classmethod
    def _times_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"at": value}
