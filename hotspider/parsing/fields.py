"""From one row to its fields' values."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any

from hotspider.config.fields import BUILT_IN_TYPES, Condition, Fields, Pick, Selection, reading_order
from hotspider.config.selectors import Language, compile_regex
from hotspider.config.templates import MissingValue, TemplateContext
from hotspider.errors import Cause, Notice, SourceError
from hotspider.parsing.decoding import collapse, without_codes
from hotspider.parsing.json_text import parse_json
from hotspider.parsing.markup import is_element, parse_html, strip_tags, text_of
from hotspider.parsing.numbers import has_unknown_unit, parse_marked_number, parse_number
from hotspider.parsing.prices import price_text, read_price
from hotspider.parsing.times import NO_TIME, parse_time
from hotspider.parsing.urls import resolve, url_key

REGEX_SECONDS = 2.0

_SETTLED_BY: dict[str | None, str] = {"number": "`decimal`", "time": "`time_format` or `timezone`"}


def select(selection: Selection, node: Any, language: Language, *, in_row: bool = True) -> list[Any]:
    """What the selectors match, each searching what the one before found."""
    found = [node]
    try:
        for wanted, selector in selection.steps(language, in_row=in_row):
            if wanted != language:
                found, language = [_reread(item, wanted) for item in found if item is not None], wanted
            found = [match for item in found if item is not None for match in selector(item)]
    except ValueError as error:
        raise SourceError(Cause.CONFIG, f"The selector {selection} failed: {str(error)[:200]}.") from None
    return found


def _reread(value: Any, language: Language) -> Any:
    """JSON that is inside markup, or markup that is inside JSON."""
    if language != "json":
        return parse_html("".join(map(as_text, value)) if isinstance(value, list) else as_text(value))
    if isinstance(value, dict):
        return value
    try:
        return parse_json(as_text(value), embedded=True)
    except SourceError:
        return None


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if is_element(value):
        return text_of(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime) else json.dumps(value, ensure_ascii=False)


def key_of(
    value_of: Callable[[str], Any], key: str | None = None, shared: Container[str] = ()
) -> tuple[str, str]:
    """The field that tells an entry from the others, and its text, which is the entry's key.

    `key` is the config's. Texts that are `shared` by different entries are passed over.
    """
    for name in (key or "id", "id", "url"):
        if (value := value_of(name)) is not None and (text := as_text(value)) not in shared:
            return name, text
    return "title", str(value_of("title"))


@dataclass(frozen=True, slots=True)
class UnreadableValue:
    """A text that was found for a field, but is not of the field's type."""

    name: str
    text: str
    kind: str | None

    @property
    def may_be_ambiguous(self) -> bool:
        """Such as 1.200 or 03/04/2026: there is a value, which the config must say how to read."""
        return self.kind in _SETTLED_BY and any(map(str.isdigit, self.text)) and not NO_TIME.search(self.text)

    @property
    def notice(self) -> Notice:
        advice = f"If it is ambiguous, set {_SETTLED_BY[self.kind]}." if self.may_be_ambiguous else ""
        if self.name == "heat" and has_unknown_unit(self.text):
            advice = "Its unit is unknown. To take the number as it stands, select it with `regex`."
        return Notice(f"`{self.name}` could not be read from “{self.text}”.", advice)

    def __str__(self) -> str:
        return str(self.notice)


@dataclass(frozen=True, slots=True)
class FieldReader:
    """Reads the rows of one document."""

    language: Language
    base_url: str
    context: TemplateContext
    now: datetime
    zone: tzinfo = UTC
    ignore_params: Sequence[str] = ()
    unread: dict[str, UnreadableValue] = field(default_factory=dict)
    """For each field, the first that may be ambiguous, or else the first."""
    link_encoding: str = "utf-8"
    in_utf8: dict[str, str] = field(default_factory=dict)
    """Each link whose query is in the page's encoding, as it is spelt in UTF-8."""

    def read(
        self, fields: Fields, node: Any, values: dict[str, Any], order: Iterable[str] = ()
    ) -> dict[str, Any]:
        """Add each field that has a value to `values`. Give `order` to save working it out for each row."""
        for name in order or reading_order(fields):
            if (value := self.first(fields[name], node, values, name)) is not None:
                values[name] = value
        return values

    def first(self, picks: Sequence[Pick], node: Any, values: Mapping[str, Any], name: str = "") -> Any:
        for pick in picks:
            candidates = self._candidates(pick, node, values, name)
            if pick.type == "list":
                items = [
                    item for value in candidates for item in (value if isinstance(value, list) else [value])
                ]
                candidates = [[typed for item in items if (typed := self.typed(item)) is not None] or None]
            for candidate in candidates:
                if (value := self.typed(candidate, name, pick)) is not None:
                    return value
                if candidate is not None and (text := collapse(as_text(candidate))):
                    self._note(
                        UnreadableValue(
                            name, self.context.mask(text)[:60], pick.type or BUILT_IN_TYPES.get(name)
                        )
                    )
        return next(
            (self.typed(pick.default, name, pick) for pick in picks if pick.default is not None), None
        )

    def passes(self, condition: Condition, node: Any, values: Mapping[str, Any]) -> bool:
        if condition.field:
            node = values.get(condition.field)
        return any(_is_met(condition, found) for found in self._candidates(condition, node, values, ""))

    def typed(self, value: Any, name: str = "", pick: Pick | None = None) -> Any:
        """Convert to the pick's type, then to the type that the field's name implies."""
        if is_element(value):
            value = price_text(value) if pick and pick.type == "number" else text_of(value)
        if name == "heat" and has_unknown_unit(value):
            return None
        for kind in (pick and pick.type, BUILT_IN_TYPES.get(name)):
            if kind and kind != "list" and value is not None:
                value = self._convert(value, kind, pick)
        return (collapse(without_codes(value)) or None) if isinstance(value, str) else value

    def _note(self, unread: UnreadableValue) -> None:
        if unread.may_be_ambiguous > self.unread.setdefault(unread.name, unread).may_be_ambiguous:
            self.unread[unread.name] = unread

    def _convert(self, value: Any, kind: str, pick: Pick | None) -> Any:
        if isinstance(value, list):
            converted = (self._convert(item, kind, pick) for item in value if item is not None)
            return next((item for item in converted if item not in (None, "")), None)
        if isinstance(value, dict):
            return None
        if kind == "number":
            read = read_price if pick and pick.type == "number" else parse_marked_number
            return read(value, pick.decimal if pick else None)
        if kind == "time":
            return parse_time(value, self.now, self.zone, pick.time_format if pick else None)
        if kind == "url":
            return self._link(as_text(value))
        return strip_tags(as_text(value)) if kind == "html" else as_text(value)

    def _link(self, href: str) -> str | None:
        url = self._resolved(href, self.link_encoding)
        if url and self.link_encoding != "utf-8" and not href.isascii():
            self.in_utf8[url] = self._resolved(href, "utf-8") or url
        return url

    def _resolved(self, href: str, encoding: str) -> str | None:
        url = resolve(href, self.base_url, encoding) if href.strip() not in ("", "#") else None
        if not url or "?" not in url:
            return url
        address, hash_mark, fragment = url.partition("#")
        path, _, query = address.partition("?")
        kept = "&".join(
            pair for pair in query.split("&") if "?" in url_key(f"{path}?{pair}", self.ignore_params)
        )
        return path + (kept and f"?{kept}") + hash_mark + fragment

    def _candidates(self, pick: Pick, node: Any, values: Mapping[str, Any], name: str) -> Iterable[Any]:
        selects = pick.select or pick.css or pick.xpath or pick.json_path
        is_condition = isinstance(pick, Condition)
        if not (selects or pick.regex or pick.template or is_condition):
            return ()
        found: Iterable[Any] = select(pick, node, self.language) if selects else [node]
        if pick.regex:
            found = (match for item in found for match in _captures(pick.regex, item))
        if pick.template:
            known = {"row": node, **values} if self.language in ("json", "csv") else values
            if not (selects or pick.regex or is_condition):
                return [self._render(pick, known, name)]
            found = (
                self._render(pick, {**known, "value": value, name: value}, name)
                for item in found
                if (value := self.typed(item)) is not None
            )
        return found

    def _render(self, pick: Pick, names: Mapping[str, Any], name: str) -> str | None:
        try:
            return self.context.render(pick.template or "", names, for_url="url" in (name, pick.type))
        except MissingValue:
            return None


def regex_matches(pattern: str, text: str) -> Iterator[Any]:
    try:
        yield from compile_regex(pattern).finditer(text, timeout=REGEX_SECONDS, concurrent=True)
    except TimeoutError:
        message = f"The regex `{pattern}` took more than {REGEX_SECONDS:g} s."
        raise SourceError(Cause.CONFIG, message, "Make it simpler.") from None


def _captures(pattern: str, value: Any) -> Iterator[str]:
    for match in regex_matches(pattern, as_text(value)) if value is not None else ():
        yield next((group for group in match.groups() if group is not None), match[0])


def _is_met(condition: Condition, found: Any) -> bool:
    if found is None:
        return False
    if condition.equals and collapse(as_text(found)) not in condition.equals:
        return False
    if condition.min is None and condition.max is None:
        is_something = is_element(found) or found not in ("False", "false", "0", "", 0, [], {})
        return bool(condition.equals) or is_something
    text = price_text(found) if is_element(found) else as_text(found)
    number = read_price(text, condition.decimal)
    number = parse_number(text) if number is None else number
    return number is not None and all(
        (condition.min is None or number >= condition.min, condition.max is None or number <= condition.max)
    )
