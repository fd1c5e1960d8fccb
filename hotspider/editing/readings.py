"""Changes how a draft reads its page: to another list, or to what was pointed at."""

from contextlib import suppress

from hotspider.config.lists import ListSource
from hotspider.discovery.drafts import draft_lists
from hotspider.discovery.evidence import Examples
from hotspider.editing.inert import numbered
from hotspider.editing.pages import PageCopy
from hotspider.editing.pointing import element_with, keys_for_title, pick_for_column, rows_of
from hotspider.editing.refusals import Refused
from hotspider.editing.text import Keys, changed, inherited_by, keys_of
from hotspider.parsing.markup import Element, text_of

# They speak of one list's rows, and mean nothing for another's.
_READING_KEYS = (
    "format",
    "embedded",
    "rows",
    "fields",
    "follow",
    "skip",
    "keep",
    "drop",
    "required",
    "sort",
    "key",
)


def with_reading(text: str, found: Keys) -> str:
    """`found` in place of the keys that read the old list. The labels and the request stay."""
    old, inherited = keys_of(text), inherited_by(text)
    for key in dict.fromkeys([*found, *_READING_KEYS]):
        value = found.get(key)
        if isinstance(value, dict) and isinstance(inherited.get(key), dict):
            value = dict.fromkeys(inherited[key]) | value
        if key not in ("title", "url", "encoding") and value != old.get(key):
            text = changed(text, (key,), value)
    return text


def with_title(text: str, copy: PageCopy, pointed: int | str) -> str:
    """`pointed` is the number of an element that was clicked, or words that were typed."""
    title = _element(pointed, [root := copy.parse()], root) if copy.is_html else None
    if title is not None:
        keys = keys_for_title(title, copy.reply, copy.encoding)
    elif drafts := draft_lists(copy.reply, Examples([str(pointed)]), encoding=copy.encoding):
        keys = drafts.best.keys
    else:
        raise _not_found()
    render = keys_of(text).get("render")
    if copy.reply.rendered and (
        not render or (isinstance(render, dict) and render.keys() & {"capture", "wait_for"})
    ):
        keys = {"render": "auto", **keys}
    return with_reading(text, keys)


def with_column(text: str, source: ListSource, copy: PageCopy, name: str, pointed: int | str) -> str:
    if not name.isidentifier():
        raise Refused("A column's name is one word, such as `price`.")
    root = copy.parse()
    if source.format == "html":
        if (cell := _element(pointed, rows_of(source, root), root)) is None:
            raise _not_found()
        return changed(text, ("fields", name), pick_for_column(name, cell, source))
    example = pointed if isinstance(pointed, str) else text_of(_numbered(pointed, root))
    drafts = draft_lists(copy.reply, Examples(columns={name: example}), encoding=copy.encoding)
    for draft in (drafts.best, *drafts.runners_up) if drafts else ():
        if draft.keys.get("rows") == keys_of(text).get("rows") and name in draft.keys.get("fields", {}):
            return changed(text, ("fields", name), draft.keys["fields"][name])
    raise Refused("That is outside the rows of the list. Choose a title first.")


def _element(pointed: int | str, within: list[Element], root: Element) -> Element | None:
    return element_with(pointed, within) if isinstance(pointed, str) else _numbered(pointed, root)


def _numbered(number: int, root: Element) -> Element:
    with suppress(IndexError):
        return numbered(root)[number]
    raise _not_found()


def _not_found() -> Refused:
    return Refused("No row of this page has that text.")
