"""The keys that lists and sites share."""

import re
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from hotspider.config.values import ConfigModel, Duration, OneOrMore


class Revisit(ConfigModel):
    """How often to come back. A single duration is a fixed interval."""

    initial: Duration = Field(gt=0)
    """The interval until something is known about how often it changes."""
    min: Duration = Field(gt=0)
    """The shortest interval."""
    max: Duration = Field(gt=0)
    """The longest interval."""
    budget: float | None = Field(None, gt=0)
    """At most this many revisits a day, for the whole source."""

    @model_validator(mode="before")
    @classmethod
    def _fixed_interval(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else dict.fromkeys(("initial", "min", "max"), value)

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if not self.min <= self.initial <= self.max:
            raise ValueError("expected min <= initial <= max")
        return self


class Render(ConfigModel):
    """Load the page in Chromium. `true` and `auto` are short for a mapping with defaults."""

    auto: bool = False
    """Try plain HTTP first, and use the browser only where that is not enough."""
    wait_for: str | None = None
    """Wait until this CSS or XPath selector matches."""
    click: str | None = None
    """Click this element, such as a "load more" button, until it is gone or the page stops growing."""
    max_clicks: int = Field(10, ge=1)
    """The most times to click."""
    scroll: bool = False
    """Scroll to the bottom until the page stops growing."""
    max_scrolls: int = Field(20, ge=1)
    """The most times to scroll."""
    capture: re.Pattern[str] | None = None
    """Read the first Ajax response whose URL matches this regex, instead of the page."""
    timeout: Duration = Field(30, gt=0)
    """The deadline for the whole render."""


class RobotsException(ConfigModel):
    """A recorded reason not to apply robots.txt's Allow and Disallow. Crawl-delay still holds."""

    ignore: str = Field(min_length=3)
    """Why, such as "a documented API whose terms allow this"."""


class Source(ConfigModel):
    name: str
    """The name of its spider and table. Default: the file's name."""
    title: str | None = None
    """The name that people see."""
    tags: OneOrMore[str] = []
    """Labels to select sources by."""
    note: str | None = None
    """A remark, such as why the source is off."""
    enabled: bool = True
    """Whether it runs without being named."""
    headers: dict[str, str] = {}
    """Request headers, as templates. They go to the source's own hosts only."""
    encoding: str | None = None
    """The character encoding, where the site declares none or a wrong one."""
    timezone: ZoneInfo = ZoneInfo("UTC")
    """The zone of times that the site gives without one."""
    revisit: Revisit
    """How often to come back."""
    delay: Duration = 1.0
    """The pause between requests to one host. Crawl-delay raises it."""
    concurrency: int = Field(1, ge=1)
    """Requests in flight to one host. It is 1 wherever there is a Crawl-delay."""
    timeout: Duration = Field(30, gt=0)
    """The deadline for each response, from connecting to the last byte."""
    render: Render | None = None
    """Use the browser: `true`, `auto`, or a mapping."""
    robots: RobotsException | None = None
    """An exception to robots.txt."""

    @field_validator("render", mode="before")
    @classmethod
    def _render_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return value
        return {"true": {}, "auto": {"auto": True}, "false": None}.get(str(value).lower(), value)
