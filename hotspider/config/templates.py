"""Sandboxed Jinja templates. Text without `{{` or `{%` is taken as it is, and Jinja is not even imported."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast
from urllib.parse import quote, quote_plus

from pydantic import AfterValidator

from hotspider.config.values import did_you_mean, parse_duration
from hotspider.errors import Cause, SourceError
from hotspider.nested import map_leaves

if TYPE_CHECKING:
    from jinja2 import Environment, nodes

T = TypeVar("T")

MASK = "***"
BUILT_IN_NAMES = frozenset({"params", "env", "now"})
_SHORTEST_MASKED = 4  # a shorter value, such as a region code, is no secret and occurs in ordinary text
_NAMES_KEY = re.compile(r"auth|key|token|secret|pass|session", re.IGNORECASE)
_ONE_EXPRESSION = re.compile(r"\{\{((?:(?!\}\}).)+)\}\}", re.DOTALL)


class MissingValue(SourceError):
    """A template asked for a name that has no value."""


class _Raw(str):
    """Text that goes into a URL as it is."""


def _shift(moment: datetime, duration: str) -> datetime:
    length = timedelta(seconds=parse_duration(str(duration).lstrip("+-")))
    return moment - length if str(duration).startswith("-") else moment + length


_FILTERS: dict[str, Callable[..., Any]] = {
    "raw": _Raw,
    "urlencode": lambda value: _Raw(quote(str(value), safe="")),
    "date": lambda moment, pattern="%Y-%m-%d": moment.strftime(pattern),
    "shift": _shift,
    "seconds": lambda moment: int(moment.timestamp()),
    "milliseconds": lambda moment: int(moment.timestamp() * 1000),
}


def _percent_encode(value: Any) -> str:
    return value if isinstance(value, _Raw) else quote(str(value), safe="", errors="replace")


@cache
def _jinja(for_url: bool) -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    jinja = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined,
        finalize=_percent_encode if for_url else None,
        comment_start_string="{##",  # `{#` is ordinary text beside a hashtag
        comment_end_string="##}",
    )
    jinja.globals.clear()
    jinja.filters.update(_FILTERS)
    return jinja


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def parse_template(text: str) -> "nodes.Template":
    """Its syntax tree. Nothing in it is evaluated. Raises TemplateSyntaxError."""
    return _jinja(False).parse(text)


@lru_cache(maxsize=4096)
def names_in(text: str) -> frozenset[str]:
    """The variables that a template reads. Raises ValueError if it is not valid."""
    if not is_template(text):
        return frozenset()
    from jinja2 import TemplateSyntaxError, meta

    try:
        return frozenset(meta.find_undeclared_variables(parse_template(text)))
    except TemplateSyntaxError as error:
        raise ValueError(f"not a valid template: {error.message}") from None


def check_names(text: str, known: Iterable[str] = ()) -> None:
    """Raise ValueError if the template reads a variable that it will not have."""
    names = sorted({*known, *BUILT_IN_NAMES})
    for name in sorted(names_in(text).difference(names)):
        hint = did_you_mean(name, names) or f" It can use: {', '.join(names)}."
        raise ValueError(f"the template uses `{name}`, which is not defined.{hint}")


def _check_syntax(text: str) -> str:
    names_in(text)
    return text


Template = Annotated[str, AfterValidator(_check_syntax)]


@lru_cache(maxsize=4096)
def _compile(text: str, for_url: bool) -> Callable[..., str]:
    return _jinja(for_url).from_string(text).render


class _Secrets:
    """What templates know as `env`. It cannot be listed, and it remembers what was read."""

    def __init__(self, seen: set[str]) -> None:
        self._seen = seen

    def __getitem__(self, name: str) -> Any:
        if not (value := os.environ.get(str(name), "").strip()):
            return _jinja(False).undefined(f"the environment variable {name} is not set")
        self._seen.update(spellings(value))
        return value


class TemplateContext:
    """What one visit's templates can see. Values are data: they are never evaluated as templates.

    >>> TemplateContext({"q": "a&b"}).render_url("https://example.org/?q={{ q }}")
    'https://example.org/?q=a%26b'
    """

    def __init__(self, params: Mapping[str, Any] | None = None, now: datetime | None = None) -> None:
        self._seen: set[str] = set()
        given = {name: value for name, value in (params or {}).items() if value is not None}
        self._names = {**given, "params": given, "env": _Secrets(self._seen), "now": now or datetime.now(UTC)}

    @property
    def secrets(self) -> tuple[str, ...]:
        """What was read from the environment or added so far, in each spelling, longest first."""
        return tuple(sorted(self._seen, key=len, reverse=True))

    def add_secrets(self, values: Iterable[str]) -> None:
        self._seen.update(spellings(*values))

    def render(self, text: str, names: Mapping[str, Any] | None = None, *, for_url: bool = False) -> str:
        """Raises SourceError, as MissingValue where a name or an environment variable has no value."""
        return str(self._evaluate(_compile(text, for_url), text, names)) if is_template(text) else text

    def render_url(self, text: str, names: Mapping[str, Any] | None = None) -> str:
        return self.render(text, names, for_url=True)

    def render_json(self, data: Any, names: Mapping[str, Any] | None = None) -> Any:
        """Render every string inside. One that is a single `{{ }}` keeps the type of its value."""
        return map_leaves(data, lambda leaf: self._render_leaf(leaf, names))

    def _render_leaf(self, data: Any, names: Mapping[str, Any] | None) -> Any:
        if not isinstance(data, str):
            return data
        if whole := _ONE_EXPRESSION.fullmatch(data):
            value = self._evaluate(_jinja(False).compile_expression(whole[1].strip("-")), data, names)
            if isinstance(value, int | float | list):
                return value
        return self.render(data, names)

    def render_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        rendered = {name: self.render(text).strip() for name, text in headers.items()}
        for name, value in rendered.items():
            if not value.isprintable():
                raise SourceError(Cause.CONFIG, f"The header {name} would hold a line break or control code.")
            self.add_secrets(_keys_in(name, value))
        return rendered

    def mask(self, value: Any) -> Any:
        return mask(value, self.secrets) if self._seen else value

    def _evaluate(self, compiled: Callable[..., Any], text: str, names: Mapping[str, Any] | None) -> Any:
        from jinja2 import UndefinedError

        try:
            return compiled({**self._names, **(names or {})})
        except UndefinedError as error:
            advice = "Set it and run again." if "environment" in str(error) else ""
            raise MissingValue(
                Cause.CONFIG, self.mask(f"Cannot fill in `{text}`: {error}."), advice
            ) from None
        except Exception as error:  # a template can call any method of its values
            raise SourceError(Cause.CONFIG, self.mask(f"The template `{text}` failed: {error}.")) from None


def spellings(*secrets: str) -> tuple[str, ...]:
    """As a URL, a form and JSON write them, longest first."""
    forms = {
        form for one in secrets for form in (one, quote(one, ""), quote_plus(one), json.dumps(one)[1:-1])
    }
    return tuple(sorted(filter(None, forms), key=len, reverse=True))


def mask(value: T, secrets: tuple[str, ...]) -> T:
    """A copy of text, bytes, a number, a list or a mapping without the `secrets` of a TemplateContext."""

    def masked(leaf: Any) -> Any:
        return _mask_leaf(leaf, secrets) if secrets else leaf

    return cast(T, map_leaves(value, masked, masked))


def _mask_leaf(value: Any, secrets: tuple[str, ...]) -> Any:
    copy = value
    if isinstance(value, int | float) and not isinstance(value, bool):
        digits = str(value).removesuffix(".0")
        copy = MASK if len(digits) >= _SHORTEST_MASKED and digits in secrets else value
    elif isinstance(value, str | bytes):
        # Resolving a URL can percent-encode a secret that was typed into it.
        for secret in (form for one in secrets if len(one) >= _SHORTEST_MASKED for form in (one, quote(one))):
            pattern = _whole_number(secret) if secret.isdigit() else re.escape(secret)
            if isinstance(copy, str):
                copy = re.sub(pattern, MASK, copy)
            else:
                copy = re.sub(pattern.encode(), MASK.encode(), copy)
    return copy


def _whole_number(digits: str) -> str:
    """Not as a part of a longer number or a decimal, nor, with four digits, of a date."""
    joins = "[-./]" if len(digits) == _SHORTEST_MASKED else "[.]"
    return rf"{digits}(?<![0-9]{digits})(?<![0-9]{joins}{digits})(?!{joins}?[0-9])"


def _keys_in(header: str, value: str) -> list[str]:
    """What a page could show of a header that signs in: its token, or one cookie's value."""
    if header.lower() == "cookie":  # short values are settings, such as a language
        return re.findall(r"=\"?((?=[^;]*\d)[^;\"]{16,})", value)
    return re.findall(r"\S{8,}$", value) if _NAMES_KEY.search(header) else []
