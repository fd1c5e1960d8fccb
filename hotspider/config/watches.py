"""`kind: watch`: be told when something appears, or get a briefing at set times."""

import re
import unicodedata
from datetime import time
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from hotspider.config.fields import Condition
from hotspider.config.selectors import MarkupSelector
from hotspider.config.templates import check_names, is_template, names_in
from hotspider.config.values import ConfigModel, Duration, OneOrMore, ShortForm, at_key

MESSAGE_NAMES = frozenset(
    {"watch", "kind", "source", "rank", "places", "title", "url", "summary", "excerpt", "news", "old", "now"}
)
_RUN_NAMES = ("watch", "source", "title", "url", "file")
_TEXTS = {"type": ["string", "number", "array"]}
_CLOCK_TIME = re.compile(r"(?P<hour>[01]?\d|2[0-3])[:：](?P<minute>[0-5]\d)")

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CHINESE_DAYS = {**{day: number for number, day in enumerate("一二三四五六日")}, "天": 6}
_SLOT = re.compile(
    r"(?:(?P<day>[a-z]{3,9})\.?|每?(?:周|週|星期)(?P<chinese>[一二三四五六日天]))?\s*" + _CLOCK_TIME.pattern
)


def _one_keyword(text: str) -> str:
    if not text.strip():
        raise ValueError("a keyword cannot be empty")
    return text.strip()


def _as_meant(value: Any) -> Any:
    """YAML reads curly quotes as text, and items typed `-a` with no space as one line of it."""
    if isinstance(value, str) and re.match(r"-[^\W\d]|-[“‘]", value):
        value = re.split(r"\s+-\s*", value[1:])
    elif isinstance(value, str) and re.search("[,，、;；]", value) and not re.fullmatch("“.*”", value):
        raise ValueError(
            'several keywords go in brackets, as [马刺, 湖人], and a phrase with a comma as ["a, b"]'
        )
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        return value
    quoted = (one for item in items for one in re.split(r"(?<=[”’])\s*(?=[“‘])", item))
    return [re.sub("^‘(.+)’$", r"\1", one).strip("“”") or one for one in quoted]


def _clock_time(value: Any) -> time:
    match = _CLOCK_TIME.fullmatch(str(value))
    if not match:
        raise ValueError("expected a time of day, such as 08:00")
    return time(int(match[1]), int(match[2]))


def _hours(value: Any) -> tuple[time, time]:
    ends = (
        value if isinstance(value, list) else re.split(r"\s*(?:[-–—~～－到至]|to)\s*", str(value).strip("“”"))
    )
    if len(ends) != 2:
        raise ValueError("expected two times of day, such as 23:00-07:00")
    start, end = (time(0) if one == "24:00" else _clock_time(one) for one in ends)
    if start == end:
        raise ValueError("it would never end. To stop a watch, set `enabled: false`")
    return start, end


def _message(template: str) -> str:
    if "env" in names_in(template):
        raise ValueError("a message cannot use `env`, which holds secrets")
    return template


def channel_id(template: str) -> str:
    """The label of a `notify` URL, which is a secret. The hash is too short to confirm a guess at it."""
    scheme = re.match(r"[a-z0-9]+(?=://)", template)
    return f"{scheme[0] if scheme else 'url'}-{blake2b(template.encode(), digest_size=3).hexdigest()}"


def _channel(template: str) -> str:
    if "://" not in template and "{{" not in template:
        raise ValueError("expected a webhook's address, or an Apprise URL such as mailto://… or ntfy://…")
    check_names(template)
    return template


def _argument_list(value: Any) -> Any:
    if isinstance(value, str) and len(value.split()) > 1:
        raise ValueError('there is no shell: list the program and its arguments, as in [mpv, "{{ file }}"]')
    return [value] if isinstance(value, str) else value


def _percent(value: Any) -> float:
    found = re.fullmatch(r"[-−]?(\d{1,2}(?:[.,]\d+)?) ?%", unicodedata.normalize("NFKC", str(value)).strip())
    if not found:
        raise ValueError("expected a percentage under 100, with its sign, such as 10%")
    return float(found[1].replace(",", "."))


Percentage = Annotated[
    float,
    BeforeValidator(_percent),
    PlainSerializer(lambda percent: f"{percent:g}%"),
    WithJsonSchema({"type": "string", "title": "percentage"}),
]
Keywords = Annotated[OneOrMore[Annotated[str, AfterValidator(_one_keyword)]], BeforeValidator(_as_meant)]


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
    """Where to look: `title`, `url`, an entry's `summary`, a page's `text`, or any other field."""
    max_rank: int | None = Field(None, ge=1)
    """The entry has reached this rank or a better one."""
    min_sources: int = Field(1, ge=1)
    """The entry's story is on at least this many sources."""
    where: OneOrMore[Condition] = []
    """Conditions on fields, as in a list's `keep`, such as `{field: price, max: 20}`."""
    about: str | None = Field(None, pattern=r"\S", max_length=500)
    """A topic in plain words. Your language model judges it, on what meets the other conditions."""

    @model_validator(mode="before")
    @classmethod
    def _keywords_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"any": value}

    @model_validator(mode="after")
    def _conditions_are_on_fields(self) -> Self:
        for index, condition in enumerate(self.where):
            with at_key("where", index):
                if condition.css or condition.xpath or not (condition.field or condition.template):
                    raise ValueError("a watch sees only fields, as in {field: price, max: 20}")
                condition.steps("json")
        return self


class Escalation(ConfigModel):
    """Tell a story once more for each of these that it goes on to reach."""

    max_rank: OneOrMore[Annotated[int, Field(ge=1)]] = []
    """This rank or a better one, on any source."""
    min_sources: OneOrMore[Annotated[int, Field(ge=2)]] = []
    """This many sources."""

    @model_validator(mode="after")
    def _has_a_threshold(self) -> Self:
        if not (self.max_rank or self.min_sources):
            raise ValueError("expected `max_rank`, `min_sources` or both")
        return self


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
    """Its language. Default: the watch's `lang`."""

    @model_validator(mode="before")
    @classmethod
    def _times_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"at": value}


class Watch(ConfigModel):
    """Alerts on the entries and pages that match."""

    is_one_page: ClassVar[bool] = False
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
    changed: OneOrMore[str] = []
    """Alert, with the old and the new value, when one of these fields changes. On a page, only then."""
    price_falls: Percentage | None = None
    """Alert when `price` has fallen by this much, such as `10%`. `0%` is any fall."""
    back_in_stock: bool = False
    """Alert when `availability` says that it can be bought again."""
    escalate: Escalation | None = None
    """Also alert when a story that was told goes on to climb or spread."""
    failures: int | None = Field(None, ge=0)
    """Alert when any watched source has failed, or been degraded, this many times in a row. 0 is never.
    Default: when one that it names has failed three times, or all that it watches have."""
    notify: OneOrMore[Annotated[str, AfterValidator(_channel)]] = Field([], repr=False)
    """Webhook addresses or Apprise URLs, as templates. Without any, alerts are only stored."""
    message: Annotated[str, AfterValidator(_message)] | None = None
    """A template for each alert's text, such as `{{ title }} (#{{ rank }} on {{ source }}) {{ url }}`."""
    lang: Literal["en", "zh"] | None = None
    """The language of its briefings and its notices of failure, and of translated headlines.
    Default: Chinese if its name, title or keywords are."""
    quiet_hours: (
        Annotated[tuple[time, time], BeforeValidator(_hours), WithJsonSchema({"type": "string"})] | None
    ) = None
    """Such as `23:00-07:00`, in `HOTSPIDER_TIMEZONE`. What is found waits until they end."""
    digest: Annotated[Digest, ShortForm(_TEXTS)] | None = None
    """Send a periodic digest. Default: send at once."""
    briefing: Annotated[Briefing, ShortForm(_TEXTS)] | None = None
    """Send a ranked summary at set times, in place of single alerts."""
    download: Annotated[Download, ShortForm({"type": "string"})] | None = None
    """Save what each match links to."""
    run: Annotated[list[str], BeforeValidator(_argument_list), ShortForm()] = []
    """A program and its arguments, as templates, to run for each match or each downloaded file."""
    run_timeout: Duration = Field(600, gt=0)
    """The program is stopped after this long."""
    public_only: bool = False
    """Its channels and downloads reach no loopback, private or link-local address. The dashboard sets it."""

    @property
    def channel_ids(self) -> list[str]:
        return list(dict.fromkeys(map(channel_id, self.notify)))

    @property
    def about(self) -> str | None:
        return self.match.about if self.match else None

    @property
    def language(self) -> str:
        from hotspider.text.words import has_chinese

        words = [*self.match.any, *self.match.all, self.about or ""] if self.match else []
        is_chinese = has_chinese("".join([self.name, self.title or "", *words]))
        return (self.briefing and self.briefing.lang) or self.lang or ("zh" if is_chinese else "en")

    def say(self, english: str, **values: object) -> str:
        from hotspider.text.translation import translate

        return translate(self.language, english, values)

    @property
    def follows_fields(self) -> bool:
        return bool(self.changed) or self.price_falls is not None or self.back_in_stock

    @property
    def sends_alerts(self) -> bool:
        """Whether each match goes to its channels."""
        return bool(self.notify) and not self.briefing

    @model_validator(mode="after")
    def _has_one_summary(self) -> Self:
        with at_key("briefing"):
            if self.briefing and self.digest:
                raise ValueError("a briefing takes the place of the alerts that `digest` gathers. Keep one")
        return self

    @model_validator(mode="after")
    def _command_is_usable(self) -> Self:
        for index, argument in enumerate(self.run):
            with at_key("run", index):
                if index == 0 and is_template(argument):
                    raise ValueError("the program cannot be a template; only its arguments can")
                check_names(argument, _RUN_NAMES)
        return self
