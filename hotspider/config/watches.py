"""`kind: watch`: be told when something appears."""

import re
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, WithJsonSchema, model_validator

from hotspider.config.selectors import MarkupSelector
from hotspider.config.templates import check_names, is_template
from hotspider.config.values import ConfigModel, Duration, OneOrMore, ShortForm, at_key

_RUN_NAMES = ("watch", "source", "title", "url", "file")
_TEXTS = {"type": ["string", "number", "array"]}
_CLOCK_TIME = re.compile(r"([01]?\d|2[0-3])[:：]([0-5]\d)")


def _one_keyword(text: str) -> str:
    if not text.strip():
        raise ValueError("a keyword cannot be empty")
    return text.strip()


def _not_a_bare_list(value: Any) -> Any:
    if isinstance(value, str) and re.search("[,，、]", value):
        raise ValueError(
            'several keywords go in brackets, as [马刺, 湖人], and a phrase with a comma as ["a, b"]'
        )
    return value


def _clock_time(value: Any) -> time:
    match = _CLOCK_TIME.fullmatch(str(value))
    if not match:
        raise ValueError("expected a time of day, such as 08:00")
    return time(int(match[1]), int(match[2]))


def _channel(template: str) -> str:
    if "://" not in template and "{{" not in template:
        raise ValueError("expected an Apprise URL, such as mailto://… or ntfy://…")
    check_names(template)
    return template


def _argument_list(value: Any) -> Any:
    if isinstance(value, str) and len(value.split()) > 1:
        raise ValueError('there is no shell: list the program and its arguments, as in [mpv, "{{ file }}"]')
    return [value] if isinstance(value, str) else value


Keywords = Annotated[
    OneOrMore[Annotated[str, AfterValidator(_one_keyword)]], BeforeValidator(_not_a_bare_list)
]


class Match(ConfigModel):
    """Every condition that is given must hold. A single keyword, or a list, is short for `any`."""

    any: Keywords = []
    """At least one of these keywords occurs."""
    all: Keywords = []
    """Each of these keywords occurs."""
    none: Keywords = []
    """None of these keywords occurs."""
    regex: OneOrMore[re.Pattern[str]] = []
    """At least one of these regexes matches."""
    case: bool = False
    """Capitals matter, so that `US` is not "us"."""
    fields: OneOrMore[str] = Field(["title", "text"], min_length=1)
    """Where to look: `title`, `url`, a page's `text`, or any other field of the source."""
    max_rank: int | None = Field(None, ge=1)
    """The entry has reached this rank or a better one."""
    min_sources: int = Field(1, ge=1)
    """The entry's story is on at least this many sources."""

    @model_validator(mode="before")
    @classmethod
    def _keywords_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"any": value}


class Digest(ConfigModel):
    """Gather alerts into one message. A duration is short for `every`, and times of day for `at`."""

    every: Duration | None = Field(None, gt=0)
    """The shortest time between two digests."""
    at: OneOrMore[Annotated[time, BeforeValidator(_clock_time), WithJsonSchema({"type": "string"})]] = []
    """Times of day, such as `08:00`, in `HOTSPIDER_TIMEZONE`."""

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict | cls):
            return value
        return (
            {"at": value} if isinstance(value, list) or re.search("[:：]", str(value)) else {"every": value}
        )

    @model_validator(mode="after")
    def _has_one_schedule(self) -> Self:
        if bool(self.every) == bool(self.at):
            raise ValueError("expected either `every` or `at`")
        return self


class Download(ConfigModel):
    """Save what each match links to. A folder alone is short for `to`."""

    to: Path
    """The folder. A relative one is under the working folder, or under the data folder in Scrapyd."""
    links: MarkupSelector | None = None
    """A CSS or XPath selector for the files on the linked page. Default: save the link itself."""
    max_files: int = Field(20, ge=1)
    """The most files to take from one page."""
    max_size: ByteSize = Field(ByteSize(10**10), gt=0)
    """The largest file, such as `500MB`."""
    timeout: Duration = Field(6 * 3600, gt=0)
    """The deadline for each file."""

    @model_validator(mode="before")
    @classmethod
    def _folder_shorthand(cls, value: Any) -> Any:
        return {"to": value} if isinstance(value, str) else value


class Watch(ConfigModel):
    """Alerts on the entries and pages that match."""

    kind: Literal["watch"] = "watch"
    """Marks the file as a watch."""
    name: str
    """The name that its alerts are kept under. Default: the file's name."""
    title: str | None = None
    """The name that people see in messages."""
    note: str | None = None
    """A remark."""
    enabled: bool = True
    """Whether it runs."""
    sources: OneOrMore[str] = []
    """The lists and sites to watch, each with the lists under its `boards`. Default: all."""
    tags: OneOrMore[str] = []
    """Also the sources that have one of these tags."""
    match: Annotated[Match, ShortForm(_TEXTS)] | None = None
    """What to look for. Default: everything, or nothing in a watch that has `failures`."""
    failures: int | None = Field(None, ge=1)
    """Alert when a watched source has failed this many times in a row."""
    notify: OneOrMore[Annotated[str, AfterValidator(_channel)]] = Field([], repr=False)
    """Apprise URLs, as templates. Without any, alerts are only in the dashboard and the watch's feed."""
    digest: Annotated[Digest, ShortForm(_TEXTS)] | None = None
    """Send a periodic digest. Default: send at once."""
    download: Annotated[Download, ShortForm({"type": "string"})] | None = None
    """Save what each match links to."""
    run: Annotated[list[str], BeforeValidator(_argument_list), ShortForm()] = []
    """A program and its arguments, as templates, to run for each match or each downloaded file."""
    run_timeout: Duration = Field(600, gt=0)
    """The program is stopped after this long."""
    public_only: bool = False
    """Its channels and downloads reach no loopback, private or link-local address. The dashboard sets it."""

    @model_validator(mode="after")
    def _command_is_usable(self) -> Self:
        for index, argument in enumerate(self.run):
            with at_key("run", index):
                if index == 0 and is_template(argument):
                    raise ValueError("the program cannot be a template; only its arguments can")
                check_names(argument, _RUN_NAMES)
        return self
