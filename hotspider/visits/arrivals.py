"""What comes out of the item pipelines, made back into entries and pages whatever type it has by then."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from operator import attrgetter
from typing import Any, Generic, TypeVar

from itemadapter import ItemAdapter, is_item
from pydantic import ConfigDict, TypeAdapter, ValidationError
from scrapy.http import Response

from hotspider import meta
from hotspider.errors import Cause, SourceError
from hotspider.items import Entry, Page
from hotspider.parsing.content.markdown import text_as_markdown
from hotspider.parsing.fields import key_of
from hotspider.storage.values import storable

R = TypeVar("R", Entry, Page)

_NAMES: dict[type, set[str]] = {kind: {one.name for one in fields(kind)} for kind in (Entry, Page)}
_VALUES = {kind: attrgetter(*names) for kind, names in _NAMES.items()}
_CONTENT = {Entry: {"title"}, Page: {"title", "text"}}
_WHOLE = {
    Entry: {"source", "rank", "key", "title", "fetched_at"},
    Page: {"source", "url", "depth", "fetched_at"},
}


@dataclass
class Arrivals(Generic[R]):
    """The items of one visit that have left the last pipeline, and what became of the others."""

    kind: type[R]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """For the fields that a pipeline leaves out."""
    is_news: Callable[[R], bool] | None = None
    """Which of them the feed exports get. None means all."""
    records: list[R] = field(default_factory=list)
    sent: Sequence[R] = ()
    _problem: str | None = None
    _entered: list[object] = field(default_factory=list)
    """The entries or pages that the spider middlewares passed on."""
    _added: list[object] = field(default_factory=list)
    """Their items of other shapes, which are welcome beside ours and go to the feed exports."""
    _dropped: int = 0
    _stranger: str | None = None
    _as_read: tuple[str, str] | None = None

    def expect(self, page: Page) -> None:
        """Content that a pipeline leaves out does not come back."""
        blank = replace(page, title="", text="", markdown="", published=None, author=None, extra={})
        self.defaults, self._as_read = values_of(blank), (page.text, page.markdown)

    def _keep_markdown_in_step(self, item: object) -> None:
        """What a pipeline has taken out of the text must not stay in the Markdown."""
        if self._as_read and (values := values_of(item)).get("markdown") == self._as_read[1]:
            text = values.get("text")
            if text != self._as_read[0]:
                ItemAdapter(item)["markdown"] = text_as_markdown(str(text or ""))

    def enter(self, item: object) -> None:
        (self._entered if values_of(item).keys() & _CONTENT[self.kind] else self._added).append(item)

    def drop(self, item: object) -> None:
        self._dropped += any(item is one for one in reversed(self._entered))

    def fail(self, problem: str) -> None:
        self._problem = self._problem or problem

    def take(self, item: object) -> None:
        self._keep_markdown_in_step(item)
        try:
            if record := self._as_record(item):
                self.records.append(record)
            else:
                self._stranger = _described(item)
        except ValueError as error:
            self.fail(f"What left the last pipeline cannot be stored: {error}.")

    def is_for_export(self, item: object) -> bool:
        self._keep_markdown_in_step(item)
        try:
            return not (self.is_news and (record := self._as_record(item)) and not self.is_news(record))
        except ValueError:
            return False

    def _as_record(self, item: object) -> R | None:
        values = values_of(item)
        if not values.keys() & _CONTENT[self.kind]:
            return None
        if self.kind is Entry and not values.keys() >= _WHOLE[Entry]:
            _, key = key_of(lambda name: values.get(name) or None)
            values = {"rank": len(self.records) + 1, "key": key, **values}
        return as_record(self.kind, {**self.defaults, **values})

    @property
    def error(self) -> SourceError | None:
        """Set if an item was lost, other than by a component's choice."""
        problem = self._problem
        if self._stranger and len(self.records) + self._dropped < len(self._entered):
            problem = problem or f"What left the last pipeline was {self._stranger}, and cannot be stored."
        if not (self._entered or self.records) and (item := next(filter(self._is_ours, self._added), None)):
            problem = problem or f"A spider middleware gave {_described(item)}, which cannot be stored."
        advice = "Look at your own pipelines and spider middlewares. Each must pass the item on, or drop it."
        return SourceError(Cause.PIPELINE, problem, advice) if problem else None

    def _is_ours(self, item: object) -> bool:
        """It has the title or the text of what was sent, under another name."""
        texts = {str(value).casefold() for value in values_of(item).values()} - {""}
        return any(
            getattr(one, name).casefold() in texts for one in self.sent for name in _CONTENT[self.kind]
        )


def _described(item: object) -> str:
    return "None" if item is None else f"a {type(item).__name__} with no `title`"


def arrivals_of(response: object) -> Arrivals[Any] | None:
    """Scrapy's signals carry a `Failure` for the items of an errback, and None for those of `start`."""
    return response.meta.get(meta.ARRIVALS) if isinstance(response, Response) else None


def whole_record(kind: type[R], item: object) -> R | None:
    """An item that comes from no visit must itself say all that a visit would know of it."""
    values = values_of(item)
    return as_record(kind, values) if values.keys() >= _WHOLE[kind] else None


def make_storable(entries: list[Entry], fetched_at: datetime) -> None:
    """Before the pipelines, so that an entry can be exported, and compares equal with its stored self."""
    for entry in entries:
        entry.fetched_at = fetched_at
        for name in ("key", "title", "extra", "url", "id"):
            setattr(entry, name, storable(getattr(entry, name)))


def ranked(entries: list[Entry]) -> list[Entry]:
    """In the order of their ranks and with each key once, whatever the pipelines have done to them."""
    best: dict[str, Entry] = {}
    for entry in sorted(entries, key=attrgetter("rank")):
        best.setdefault(entry.key, entry)
    return list(best.values())


def values_of(item: object) -> Mapping[str, Any]:
    if type(item) in _NAMES:  # several times quicker than the adapter
        return dict(zip(_NAMES[type(item)], _VALUES[type(item)](item), strict=True))
    return dict(ItemAdapter(item)) if is_item(item) else {}


def as_record(kind: type[R], values: Mapping[str, Any]) -> R:
    """Fields that we do not know go into `extra`. Raises ValueError if a known one has the wrong type."""
    try:
        record: R = _VALIDATORS[kind].validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"`{first['loc'][0]}` cannot be {first['input']!r:.80}. {first['msg']}") from None
    if not values.keys() <= _NAMES[kind]:
        record.extra.update((name, values[name]) for name in values if name not in _NAMES[kind])
    return record


def _validator(kind: Any) -> TypeAdapter[Any]:
    # Only a union takes a config: a dataclass would have to carry its own.
    return TypeAdapter(kind | None, config=ConfigDict(coerce_numbers_to_str=True, defer_build=True))


_VALIDATORS = {kind: _validator(kind) for kind in _NAMES}
