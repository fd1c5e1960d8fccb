"""The keys that lists and sites share."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, Self
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr, field_validator, model_validator

from hotspider.config.login import Login
from hotspider.config.options import users_zone
from hotspider.config.proxies import Proxy
from hotspider.config.requests import RobotsException
from hotspider.config.selectors import MarkupSelector
from hotspider.config.templates import Template, TemplateContext, check_names, names_in
from hotspider.config.values import (
    DURATION_SCHEMA,
    ConfigModel,
    Duration,
    Encoding,
    OneOrMore,
    ShortForm,
    at_key,
    parse_duration,
)
from hotspider.nested import strings_in

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)  # RFC 9110, 5.6.2
_PLAIN_HEADER = re.compile(
    r"accept.*|user-agent|referer|origin|from|content-type|cache-control|pragma|dnt|sec-.*|x-requested-with",
    re.IGNORECASE,
)
_KEY_NAME = r"[\w-]{0,30}(?:key|token|secret|pass(?:wd|word)?|auth|session|sid)"
_LOGIN_IN_URL = re.compile(rf"://[^/?#]*@|[?&]{_KEY_NAME}=", re.IGNORECASE)
_SECRET_IN_URL = re.compile(
    rf"://[^/?#:]*:([^/?#]+)@|[?&]{_KEY_NAME}=((?=[^&]*\d)[\w.-]{{16,}})", re.IGNORECASE
)
_LABELS = {"name", "title", "tags", "note", "enabled", "by_tag", "send_to_llm"}
_PACE_AND_UPKEEP = {
    "revisit",
    "delay",
    "concurrency",
    "timeout",
    "robots",
    "min_rows",
    "proxy",
    "warc",
    "warc_max_size",
}


def are_credentials(headers: Mapping[str, Any]) -> bool:
    """A key can go under any name, so every header counts but those that browsers send for everyone."""
    return not all(map(_PLAIN_HEADER.fullmatch, headers))


def settings_may_sign_in(settings: Mapping[str, Any]) -> bool:
    """Whether Scrapy settings may sign every request in, as a user's own middleware can."""
    has_own_middleware = any(
        priority is not None and not getattr(name, "__module__", name).startswith(("hotspider.", "scrapy."))
        for name, priority in settings.get("DOWNLOADER_MIDDLEWARES", {}).items()
    )
    headers = settings.get("DEFAULT_REQUEST_HEADERS", {})
    return has_own_middleware or bool(settings.get("HTTPAUTH_USER")) or are_credentials(headers)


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
        return (
            value
            if isinstance(value, dict)
            else dict.fromkeys(("initial", "min", "max"), parse_duration(value))
        )

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if not self.min <= self.initial <= self.max:
            raise ValueError("expected min <= initial <= max")
        return self


RevisitOrInterval = Annotated[Revisit, ShortForm(DURATION_SCHEMA)]


class Render(ConfigModel):
    """Load the page in Chromium. `true` and `auto` are short for a mapping with defaults."""

    auto: bool = False
    """Try plain HTTP first, and use the browser only where that is not enough."""
    wait_for: MarkupSelector | None = None
    """Wait until this CSS or XPath selector matches."""
    click: MarkupSelector | None = None
    """Click this element, such as "Load more" or "Next", until it is gone or brings no rows."""
    max_clicks: int = Field(10, ge=1)
    """The most times to click."""
    scroll: bool = False
    """Scroll down, a screen at a time, until no more rows come."""
    max_scrolls: int = Field(20, ge=1)
    """The most times to reach the bottom."""
    capture: re.Pattern[str] | None = None
    """Read the first Ajax response whose URL matches this regex, instead of the page."""
    timeout: Duration = Field(30, gt=0)
    """The deadline for the whole render."""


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
    headers: dict[str, Template] = {}
    """Request headers, as templates. They go to the source's own hosts only."""
    login: Login | None = None
    """Sign in with your own account."""
    harmless: OneOrMore[re.Pattern[str]] = []
    """With credentials, follow URLs that match one of these regexes even if they look as if they act."""
    proxy: Proxy = None
    """An http, https or socks5 proxy, as a template. `false` ignores the environment's."""
    encoding: Encoding | None = None
    """The character encoding, where the site declares none or a wrong one."""
    timezone: ZoneInfo | None = None
    """The zone of times that the site gives without one. Default: `HOTSPIDER_TIMEZONE`."""
    revisit: Revisit
    """How often to come back."""
    delay: Duration = 1.0
    """The pause between requests to one host. Crawl-delay raises it."""
    concurrency: int = Field(1, ge=1)
    """Requests in flight to one host. It is 1 wherever there is a Crawl-delay."""
    timeout: Duration = Field(30, gt=0)
    """The deadline for each response, from connecting to the last byte."""
    render: Annotated[Render, ShortForm({"enum": [True, False, "auto"]})] | None = None
    """Use the browser: `true`, `auto`, or a mapping."""
    robots: RobotsException | None = None
    """An exception to robots.txt."""
    public_only: bool = False
    """Connect to no loopback, private or link-local address. The dashboard sets it."""
    send_to_llm: bool | None = None
    """Whether the language model, if one is set, may see its content. Default: unless it signs in."""
    _may_be_signed_in: bool = PrivateAttr(False)
    _crawls_zone: tzinfo | None = PrivateAttr(None)

    @property
    def addresses(self) -> list[str]:
        """Where a crawl begins, as typed."""
        return getattr(self, "start_urls", None) or [getattr(self, "url", "")]

    @property
    def has_credentials(self) -> bool:
        """Whether its requests may be those of an account. In doubt, they are."""
        if self.login or self._may_be_signed_in or are_credentials(self.headers):
            return True
        sent = [getattr(self, key, None) for key in ("query", "form", "json_body", "body", "warm_up")]
        return (
            any(map(_LOGIN_IN_URL.search, self.addresses))
            or any(re.fullmatch(_KEY_NAME, name, re.IGNORECASE) for name in getattr(self, "query", ()))
            or any("env" in names_in(text) for text in strings_in([getattr(self, "url", ""), *sent]))
        )

    def assume_credentials(self) -> None:
        """Something outside its file, such as a Scrapy setting, may sign its requests in."""
        self._may_be_signed_in = True

    @property
    def extraction_id(self) -> str:
        """Changes when what is requested or extracted is edited, and not when a label or the pace is."""
        keys = self.model_dump(mode="json", exclude=_LABELS | _PACE_AND_UPKEEP, exclude_defaults=True)
        return hashlib.sha256(json.dumps(keys, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def zone(self) -> tzinfo:
        return self.timezone or self._crawls_zone or users_zone()

    def assume_zone(self, zone: tzinfo) -> None:
        """If it states none. A crawl's zone can come from `-s`, which a source cannot see."""
        self._crawls_zone = zone

    def template_context(
        self, now: datetime | None = None, params: Mapping[str, Any] | None = None
    ) -> TemplateContext:
        """The source's own params under those given, and the time in the source's zone."""
        moment = (now or datetime.now(UTC)).astimezone(self.zone)
        context = TemplateContext({**getattr(self, "params", {}), **(params or {})}, moment)
        typed = ("".join(found) for url in self.addresses for found in _SECRET_IN_URL.findall(url))
        context.add_secrets([*map(unquote, typed), *(self.login.passwords if self.login else ())])
        return context

    def template_names(self) -> list[str]:
        """What its templates see, beside the built-in names."""
        return []

    @field_validator("render", mode="before")
    @classmethod
    def _render_shorthand(cls, value: Any) -> Any:
        if value is None or isinstance(value, dict | Render):
            return value
        word = str(value).lower()
        if word in ("false", "no", "off"):
            return None
        if word not in ("true", "yes", "on", "auto"):
            raise ValueError("expected true, false, auto, or a mapping such as {wait_for: li}")
        return {"auto": word == "auto"}

    @field_validator("revisit", mode="before")
    @classmethod
    def _complete_revisit(cls, value: Any) -> Any:
        """What a mapping leaves out comes from the kind's default, which yields to what is given."""
        default = cls.model_fields["revisit"].default
        if not isinstance(value, dict) or not isinstance(default, Revisit):
            return value
        given = {}
        for key in value.keys() & {"initial", "min", "max"}:
            with at_key(key):
                given[key] = parse_duration(value[key])
        shortest = given.get("min", min([default.min, *given.values()]))
        longest = given.get("max", max([default.max, *given.values()]))
        initial = min(max(default.initial, shortest), longest)
        return {"initial": initial, "min": shortest, "max": longest, **value}

    @model_validator(mode="after")
    def _has_valid_headers(self) -> Self:
        for name, text in self.headers.items():
            with at_key("headers", name):
                if not _HEADER_NAME.fullmatch(name):
                    raise ValueError("expected a header's name, such as Referer")
                check_names(text, self.template_names())
        return self
