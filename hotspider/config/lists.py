"""`kind: list`: a ranked list, and how to request and read it."""

import pkgutil
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hotspider.config.fields import (
    BUILT_IN_TYPES,
    Conditions,
    Pick,
    Picks,
    Selections,
    check_field_name,
    check_fields,
    check_picks,
)
from hotspider.config.options import make_project_importable
from hotspider.config.requests import UrlTemplate
from hotspider.config.selectors import Language
from hotspider.config.source import Revisit, RevisitOrInterval, Source
from hotspider.config.templates import BUILT_IN_NAMES, Template, check_names, names_in
from hotspider.config.values import ConfigModel, Duration, KeptSize, Mistake, OneOrMore, ShortForm, at_key
from hotspider.nested import strings_in

MAX_ENTRIES = 10_000
Format = Literal["html", "json", "xml", "feed", "csv", "pdf"]
_LANGUAGES: dict[Format, list[Language]] = {
    "html": ["html"],
    "json": ["json"],
    "xml": ["xml"],
    "feed": ["xml", "json"],
    "csv": ["csv"],
    "pdf": ["json"],
}
_READY_FIELDS = {
    "feed": ["title", "url", "id", "published", "summary", "author", "enclosure"],
    "pdf": ["title", "page"],
}


def load_function(name: str) -> Callable[..., Any]:
    """Import `module:function`. The module may lie beside scrapy.cfg, as it may for Scrapy."""
    make_project_importable()
    try:
        function: Callable[..., Any] = pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise ValueError(f"cannot import `{name}`: {error}") from None
    if not callable(function):
        raise ValueError("expected a function, as `module:function`")
    return function


FunctionName = Annotated[str, AfterValidator(lambda name: load_function(name) and name)]


class Paging(ConfigModel):
    """Read several pages as one list. It ends early at a page with no new rows."""

    max_pages: int = Field(5, ge=1, le=100)
    """The most pages to read."""
    param: str | None = None
    """The query parameter for the page's number, or for what `next` finds. Templates also see `page`."""
    start: int = 1
    """The first page's number."""
    step: int = Field(1, ge=1)
    """What is added to the number for each page, such as 25 for an offset."""
    next: Picks = []
    """Where a page gives the next one's URL, or its cursor: for `param`, or for `{{ cursor }}`."""


class Follow(ConfigModel):
    """One more request for each row, to read more fields. Set `limit` to keep the number down."""

    url: Template = "{{ url | raw }}"
    """What to request. The template sees the row's fields."""
    format: Literal["html", "json", "xml"] = "html"
    """What the response is."""
    embedded: Picks = []
    """Where the JSON is, if inside a page."""
    fields: dict[str, Picks] = Field(min_length=1)
    """The fields to add, selected from the whole response."""
    refresh: Duration | None = Field(None, gt=0)
    """Request only for a new or changed row, or one whose details are this old. Default: every time."""
    changed: OneOrMore[str] | None = None
    """With `refresh`, the fields whose change counts. Default: all but `heat`, `published` and `url`."""


class Article(ConfigModel):
    """Read the page behind each new entry, once. `true` is short for a mapping with defaults."""

    max_rank: int | None = Field(None, ge=1)
    """Only entries that reach this rank. Default: all."""


def _switched(value: Any) -> Any:
    if value is None or isinstance(value, dict | Article):
        return value
    if (word := str(value).lower()) not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError("expected true, false, or a mapping such as {max_rank: 10}")
    return {} if word in ("true", "yes", "on") else None


class Python(ConfigModel):
    """Functions of your own, as `module:function`, for what the other keys cannot say."""

    request: FunctionName | None = None
    """Takes each `hotspider.messages.Call` and returns the one to send."""
    rows: FunctionName | None = None
    """Takes a `hotspider.messages.Reply` and returns dicts, which are then read as JSON rows."""


class ListSource(Source):
    """A ranked list, stored as snapshots."""

    kind: Literal["list"] = "list"
    """What the file describes."""
    by_tag: bool = False
    """With `enabled: false`, it still runs in a crawl that asks for one of its tags."""
    url: UrlTemplate
    """The list's address, as a template."""
    params: dict[str, str | None] = {}
    """Values for the templates. `null` means no default: the source is then only for queries."""
    method: Annotated[
        Literal["GET", "POST", "PUT"] | None, BeforeValidator(lambda word: str(word).upper())
    ] = None
    """Default: POST if there is a body, else GET."""
    query: dict[str, Template] = {}
    """Query parameters to add to the URL, as templates."""
    json_body: dict[str, Any] | list[Any] | None = Field(None, alias="json")
    """A JSON request body. Its strings are templates."""
    form: dict[str, Template] | None = None
    """A form request body, as templates."""
    body: Template | None = None
    """Any other request body, as a template. Give its Content-Type in `headers`."""
    warm_up: OneOrMore[UrlTemplate] = []
    """URLs to request first, for their cookies."""
    paging: Paging | None = None
    """Read several pages."""
    format: Format = "html"
    """What the response is. `feed` is RSS, Atom or JSON Feed."""
    embedded: Picks = []
    """With `format: json`, where the JSON is inside a page: a selector, or a `regex` for what precedes it."""
    namespaces: dict[str, str] = {}
    """Prefixes for XML namespaces, by URI. Default: as the document spells them."""
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """What separates CSV columns. Default: the comma, semicolon, tab or bar that the first lines use."""
    rows: Selections = []
    """Selects the rows; of several, the first that matches. For a PDF: `lines` (default) or `pages`."""
    fields: dict[str, Picks] = {}
    """Each field's selector or mapping, or a list of them, where the first that gives a value wins."""
    follow: Follow | None = None
    """A request for each row."""
    article: Annotated[
        Annotated[Article, ShortForm({"type": "boolean"})] | None, BeforeValidator(_switched)
    ] = None
    """Read the page behind each new entry, for its summary and its full text."""
    skip: int = Field(0, ge=0)
    """Leave out this many rows at the top of each page."""
    keep: Conditions = []
    """Keep only rows that pass all of these."""
    drop: Conditions = []
    """Leave out rows that pass any of these."""
    required: OneOrMore[str] = []
    """Leave out rows that lack one of these fields. `title` is always required."""
    sort: str | None = None
    """The field to rank by; `-heat` is highest first. Default: the site's order."""
    limit: int | None = Field(None, ge=1, le=MAX_ENTRIES)
    """Keep only this many entries."""
    key: str | None = None
    """The field that identifies an entry over time. Default: `id`, else `url`, else `title`."""
    ignore_params: OneOrMore[str] = []
    """More query parameters to remove from entries' URLs, beside the usual tracking ones."""
    min_rows: int = Field(1, ge=0)
    """Fewer entries is a failure, and the last good list stands."""
    row_name: str = Field("entry", pattern=r"^[A-Za-z_][\w-]*$")
    """What the YQL endpoint calls a row."""
    python: Python = Python.model_construct()
    """Functions of your own."""
    warc: Path | None = None
    """A folder for WARC archives of the responses, which `hotspider reparse` can read again."""
    warc_max_size: KeptSize | None = Field(None, gt=0)
    """Delete the oldest archives beyond this size, such as `200MB`. Default: keep them all."""
    revisit: RevisitOrInterval = Revisit.model_construct(initial=600.0, min=120.0, max=7200.0)
    """How often to come back."""

    @property
    def queries_only(self) -> bool:
        return None in self.params.values()

    def runs_for(self, tags: Collection[str] = ()) -> bool:
        """Whether a crawl of those tags, or with none the default crawl, includes it."""
        is_tagged = any(tag in tags for tag in self.tags)
        is_wanted = (self.enabled or self.by_tag) and is_tagged if tags else self.enabled
        return is_wanted and not self.queries_only

    @property
    def extraction_id(self) -> str:
        """Articles are read apart from the list, and change nothing in it."""
        return (
            self.model_copy(update={"article": None}).extraction_id if self.article else super().extraction_id
        )

    @property
    def http_method(self) -> str:
        return self.method or ("GET" if (self.json_body, self.form, self.body) == (None,) * 3 else "POST")

    @property
    def places_cursor(self) -> bool:
        """Whether a template of the request says where the cursor goes."""
        texts = strings_in([self.url, self.query, self.json_body, self.form, self.body])
        return "cursor" not in self.params and any("cursor" in names_in(text) for text in texts)

    @property
    def columns(self) -> list[str]:
        """The fields that its file names, and that a reader is shown beside a title, its link and summary."""
        named = (*self.fields, *(self.follow.fields if self.follow else ()))
        shown = ["title", "url", "id", "summary"]
        shown += (name for name, picks in self.fields.items() if picks == self.fields.get("summary"))
        return [name for name in dict.fromkeys(named) if name not in shown]

    @property
    def field_names(self) -> list[str]:
        ready = list(BUILT_IN_TYPES) if self.python.rows and not self.fields else []
        followed = self.follow.fields if self.follow else {}
        return list(dict.fromkeys([*ready, *_READY_FIELDS.get(self.format, []), *self.fields, *followed]))

    def picks(self) -> Iterator[Pick]:
        """Every way in which the list's own response is searched for a value."""
        following = self.paging.next if self.paging else []
        return chain(*self.fields.values(), self.embedded, self.keep, self.drop, following)

    def template_names(self) -> list[str]:
        return list(self.params)

    @model_validator(mode="after")
    def _has_valid_request(self) -> Self:
        for name in BUILT_IN_NAMES.intersection(self.params):
            raise Mistake("templates already use this name for something else", "params", name)
        bodies = {"json": self.json_body, "form": self.form, "body": self.body}
        if len(given := [key for key, body in bodies.items() if body is not None]) > 1:
            raise Mistake(f"a request has one body, and `{given[0]}` is there already", given[1])
        if self.render and self.http_method != "GET":
            raise Mistake("the browser opens pages with GET only", "render")
        if self.places_cursor and not (self.paging and self.paging.next):
            raise Mistake("`cursor` needs `next` under `paging`, which says where a page gives it", "paging")
        used: set[str] = set()
        for key, value in {"url": self.url, "query": self.query, "warm_up": self.warm_up, **bodies}.items():
            for text in strings_in(value):
                with at_key(key):
                    check_names(text, [*self.params, *(["page", "cursor"] if self.paging else [])])
                used |= names_in(text)
        if self.paging and not (self.paging.param or self.paging.next or "page" in used):
            raise Mistake("expected `param`, `next`, or `{{ page }}` in the request", "paging")
        return self

    @model_validator(mode="after")
    def _has_valid_rows(self) -> Self:
        if self.format in ("html", "xml") and not (self.rows or self.python.rows):
            raise Mistake(f"`rows` is missing: a selector that matches each row of the {self.format.upper()}")
        if self.format in ("csv", "feed") and self.rows:
            raise Mistake(
                f"`format: {self.format}` finds its rows itself; filter with `keep` or `drop`", "rows"
            )
        _check_embedded(self, self.params)
        languages = self._row_languages()
        check_fields(self.fields, languages, [*self.params, *_READY_FIELDS.get(self.format, [])])
        names = [*self.params, *self.field_names]
        for key, conditions in (("keep", self.keep), ("drop", self.drop)):
            with at_key(key):
                check_picks(conditions, languages, names)
        if self.paging:
            with at_key("paging", "next"):
                check_picks(self.paging.next, _LANGUAGES[self.format], self.params)
        if self.follow:
            with at_key("follow"):
                _check_embedded(self.follow, self.params)
                check_fields(self.follow.fields, [self.follow.format], names)
                with at_key("url"):
                    check_names(self.follow.url, names)
                if self.follow.changed is not None and not self.follow.refresh:
                    raise Mistake("it needs `refresh`, without which every row is requested", "changed")
                for index, name in enumerate(self.follow.changed or ()):
                    check_field_name(
                        name, [*self.fields, *_READY_FIELDS.get(self.format, [])], "changed", index
                    )
        return self

    @model_validator(mode="after")
    def _names_real_fields(self) -> Self:
        names = self.field_names
        if "title" not in names:
            raise Mistake("a `title` field is missing: every entry needs one", "fields")
        named: dict[str, Sequence[str | None]] = {
            "key": [self.key],
            "sort": [self.sort and self.sort.removeprefix("-")],
            "required": self.required,
            "keep": [condition.field for condition in self.keep],
            "drop": [condition.field for condition in self.drop],
        }
        for key, wanted in named.items():
            for index, name in enumerate(wanted):
                if name:
                    check_field_name(name, names, key, index)
        if self.limit and self.limit < self.min_rows:
            raise Mistake(f"it is below `min_rows` ({self.min_rows}), so every visit would fail", "limit")
        return self

    def _row_languages(self) -> list[Language]:
        languages: list[Language] = ["json"] if self.python.rows else _LANGUAGES[self.format]
        found: list[Language] = []
        for index, selection in enumerate(self.rows):
            with at_key("rows", index):
                if not (steps := selection.steps(languages[0], in_row=False)):
                    raise ValueError("expected a selector")
            found.append(steps[-1][0])
        return found or languages


def _check_embedded(owner: ListSource | Follow, params: dict[str, str | None]) -> None:
    with at_key("embedded"):
        if owner.embedded and owner.format != "json":
            raise ValueError("this finds JSON inside a page, so it needs `format: json`")
        check_picks(owner.embedded, ["html"], params)
