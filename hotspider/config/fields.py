"""How a config points at rows and at the values in them."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from hotspider.config.selectors import (
    Language,
    Selector,
    compile_css,
    compile_json,
    compile_regex,
    compile_selector,
    compile_xpath,
)
from hotspider.config.templates import Template, check_names, names_in
from hotspider.config.values import ConfigModel, Mistake, OneOrMore, ShortForm, at_key, did_you_mean

ValueType = Literal["text", "number", "time", "url", "html", "list"]
BUILT_IN_TYPES: dict[str, ValueType] = {
    "title": "text",
    "url": "url",
    "heat": "number",
    "published": "time",
    "id": "text",
}


class Selection(ConfigModel):
    """A selector. A plain string is short for `select`."""

    select: str | None = None
    """A selector in the format's own language."""
    css: str | None = None
    """A CSS selector. Beside `json` in a JSON source, it searches the HTML that `json` found."""
    xpath: str | None = None
    """An XPath expression."""
    json_path: str | None = Field(None, alias="json")
    """A JMESPath expression. Beside `css` or `xpath` in a page, it searches the JSON that they found."""

    @model_validator(mode="before")
    @classmethod
    def _plain_string(cls, value: Any) -> Any:
        return {"select": value.strip()} if isinstance(value, str) else value

    def __str__(self) -> str:
        return " ".join(f"`{text}`" for text in (self.select, self.css, self.xpath, self.json_path) if text)

    def steps(self, language: Language, *, in_row: bool = True) -> list[tuple[Language, Selector]]:
        """The selectors to apply in turn, the document's own language first, each with what it reads."""
        markup: Language = "xml" if language == "xml" else "html"
        steps: list[tuple[Language, Selector]] = []
        if self.css:
            steps.append((markup, compile_css(self.css, markup)))
        if self.xpath:
            steps.append((markup, compile_xpath(self.xpath, in_row)))
        if self.json_path:
            steps.insert(0 if language == "json" else len(steps), ("json", compile_json(self.json_path)))
        if self.select:
            steps.insert(0, (language, compile_selector(self.select, language, in_row=in_row)))
        return steps


class Pick(Selection):
    """One way to get a value: select, then `regex`, then `template`, then `type`."""

    regex: str | None = None
    """Keep the first group that matched, or the whole match. No match is no value."""
    template: Template | None = None
    """Build the value. It sees the other fields, what was selected as `value`, and a JSON or CSV `row`."""
    type: ValueType | None = None
    """`html` removes tags and entities from text; `list` keeps every match instead of the first."""
    time_format: str | None = None
    """How a time is written, such as `%d/%m/%Y`, where that is ambiguous."""
    decimal: Literal[".", ","] | None = None
    """A number's decimal mark, where that is ambiguous, as in `1.200`."""
    default: str | None = None
    """The value when nothing else gives one."""

    @model_validator(mode="after")
    def _has_valid_regex(self) -> Self:
        if self.regex:
            with at_key("regex"):
                compile_regex(self.regex)
        return self

    def __str__(self) -> str:
        return " ".join(filter(None, [super().__str__(), self.regex and f"/{self.regex}/", self.template]))


class Condition(Pick):
    """A test of a row. It holds if it finds something: not empty, 0 or false."""

    field: str | None = None
    """Test this field of the entry, instead of a selector."""
    equals: OneOrMore[str] = []
    """It must be one of these."""
    min: float | None = None
    """It must be at least this number."""
    max: float | None = None
    """It must be at most this number."""

    def __str__(self) -> str:
        tests = self.model_dump(include={"equals", "min", "max"}, exclude_defaults=True)
        words = [self.field, super().__str__(), *(f"{name} {value}" for name, value in tests.items())]
        return " ".join(filter(None, words))


_OR_SELECTOR = ShortForm({"type": "string", "title": "selector"})
Selections = OneOrMore[Annotated[Selection, _OR_SELECTOR]]
Picks = OneOrMore[Annotated[Pick, _OR_SELECTOR]]
Conditions = OneOrMore[Annotated[Condition, _OR_SELECTOR]]
Fields = Mapping[str, Sequence[Pick]]


def reading_order(fields: Fields) -> list[str]:
    """The fields' names, each after those that its templates use."""
    needs = {
        name: {used for pick in picks for used in names_in(pick.template or "") if used in fields} - {name}
        for name, picks in fields.items()
    }
    try:
        return list(TopologicalSorter(needs).static_order()) if any(needs.values()) else list(fields)
    except CycleError as error:
        raise ValueError(f"these fields' templates need each other: {', '.join(error.args[1][1:])}") from None


def check_picks(picks: Sequence[Pick], languages: Sequence[Language], known: Iterable[str]) -> None:
    """Compile each. Where a row's language is known only on arrival, any of `languages` will do."""
    for index, pick in enumerate(picks):
        with at_key(index):
            if not (str(pick) or pick.default is not None):
                raise ValueError("expected a selector, a `regex`, a `template` or a `default`")
            _check_selectors(pick, languages)
            with at_key("template"):
                check_names(pick.template or "", [*known, "value", "row"])


def _check_selectors(pick: Pick, languages: Sequence[Language]) -> None:
    errors = []
    for language in languages:
        try:
            pick.steps(language)
        except ValueError as error:
            errors.append(error)
    if len(errors) == len(languages):
        raise errors[0]


def check_fields(fields: Fields, languages: Sequence[Language], known: Iterable[str] = ()) -> None:
    names = [*known, *fields]
    for name, picks in fields.items():
        with at_key("fields", name):
            check_picks(picks, languages, names)
    with at_key("fields"):
        reading_order(fields)


def check_field_name(name: str, names: Sequence[str], *path: str | int) -> None:
    if name not in names:
        hint = did_you_mean(name, names) or f" The fields are: {', '.join(names)}."
        raise Mistake(f"there is no field `{name}`.{hint}", *path)
