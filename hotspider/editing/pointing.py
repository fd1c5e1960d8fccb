"""Changes how a draft reads its page: to another list, or to what was clicked and its like in every row."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotspider.config.fields import Selection
from hotspider.config.lists import ListSource
from hotspider.config.writing import Keys, changed, inherited_by, keys_of
from hotspider.discovery.details import Values, date_in, is_order_unknown
from hotspider.discovery.drafts import draft_lists
from hotspider.discovery.evidence import Examples
from hotspider.discovery.repair import trial_on
from hotspider.discovery.selectors import for_rows, inside, steps
from hotspider.editing.inert import numbered
from hotspider.editing.pages import PageCopy
from hotspider.editing.refusals import EditRefused
from hotspider.lists.identity import value_of
from hotspider.messages import Reply
from hotspider.parsing.decoding import collapse
from hotspider.parsing.fields import select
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
_POINTED_KEYS = (*_READING_KEYS, "render", "paging", "min_rows", "limit", "changes", "changed")

_ROWS_JUDGED = 30
_ELEMENTS_IN_ROW = 500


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


def with_reading_of(text: str, earlier: str) -> str:
    """Takes back a click. What was typed into other boxes since then stays."""
    keys = keys_of(earlier)
    for key in _POINTED_KEYS:
        if keys.get(key) != keys_of(text).get(key):
            text = changed(text, (key,), keys.get(key))
    return text


def with_title(text: str, source: ListSource, copy: PageCopy, pointed: int | str) -> str:
    """`pointed` is the number of an element that was clicked, or words that were typed."""
    title = _element(pointed, [root := copy.parse()], root) if copy.is_html else None
    if title is not None:
        keys = keys_for_title(title, copy.reply, copy.encoding)
        if _has_rows_of(keys, source, root):  # the list stays, and so do its columns
            for name in ("title", "url") & keys["fields"].keys():
                text = changed(text, ("fields", name), keys["fields"][name])
            return text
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


def _has_rows_of(keys: Keys, source: ListSource, root: Element) -> bool:
    rows = rows_of(source, root)
    return (
        bool(rows)
        and "format" not in keys
        and rows == select(Selection(select=keys["rows"]), root, "html", in_row=False)
    )


def with_column(
    text: str, source: ListSource, copy: PageCopy, name: str, pointed: int | str, day_first: bool | None
) -> str:
    if not name.isidentifier():
        raise EditRefused("A column's name is one word, such as `price`.")
    root = copy.parse()
    if source.format == "html":
        if (cell := _element(pointed, rows_of(source, root), root)) is None:
            raise _not_found()
        return _with_cell(text, source, copy, name, cell, day_first)
    example = pointed if isinstance(pointed, str) else text_of(_numbered(pointed, root))
    drafts = draft_lists(copy.reply, Examples(columns={name: example}), encoding=copy.encoding)
    for draft in (drafts.best, *drafts.runners_up) if drafts else ():
        if draft.keys.get("rows") == keys_of(text).get("rows") and name in draft.keys.get("fields", {}):
            return changed(text, ("fields", name), draft.keys["fields"][name])
    raise EditRefused("That is outside the rows of the list. Choose a title first.")


def _with_cell(
    text: str, source: ListSource, copy: PageCopy, name: str, cell: Element, day_first: bool | None
) -> str:
    """Refuses a click that would leave the column empty."""
    picks = [selector := pick_for_column(name, cell, source)]
    found = (
        inside(row, _ELEMENTS_IN_ROW).get(selector) for row in rows_of(source, cell.getroottree().getroot())
    )
    texts = [words for one in found if one and (words := text_of(one[1]))]
    if name == "published" and texts and (date := date_in(Values(selector, "date", texts), day_first)):
        picks.append(date)
    trial = trial_on(copy.reply, Path(f"{source.name}.yaml"), source.name)
    edits = [changed(text, ("fields", name), pick) for pick in reversed(picks)]
    filled = {edit: sum(value_of(entry, name) is not None for entry in trial(edit)) for edit in edits}
    if filled[best := max(filled, key=filled.__getitem__)] > (len(texts) / 2 if name == "published" else 0):
        return best
    if name == "published" and is_order_unknown(texts):
        raise EditRefused("These dates could begin with the day or the month. Choose which, and click again.")
    if name == "published":
        raise EditRefused("That cannot be read as a date, so nothing was changed.")
    if name == "heat":
        raise EditRefused("That cannot be read as a number, so nothing was changed.")
    raise _not_found()


def pointed_element(pointed: int | str, copy: PageCopy) -> Element:
    element = _element(pointed, [root := copy.parse()], root)
    if element is None:
        raise EditRefused("The page does not have that text.")
    if not text_of(element):
        raise EditRefused("There is no text there. Click the words themselves.")
    return element


def with_scripts_for(text: str, copy: PageCopy, pointed: int | str) -> str:
    """What only a script puts on the page is read only in a browser."""
    words = pointed if isinstance(pointed, str) else text_of(_numbered(pointed, copy.parse()))
    is_needed = not keys_of(text).get("render") and copy.needs_scripts_for(words)
    return changed(text, ("render",), True) if is_needed else text


def _element(pointed: int | str, within: list[Element], root: Element) -> Element | None:
    return element_with(pointed, within) if isinstance(pointed, str) else _numbered(pointed, root)


def _numbered(number: int, root: Element) -> Element:
    with suppress(IndexError):
        return numbered(root)[number]
    raise _not_found()


def _not_found() -> EditRefused:
    return EditRefused("No row of this page has that text.")


def keys_for_title(title: Element, page: Reply, encoding: str | None) -> Keys:
    """The list that discovery finds with this very title, or else the rows that have an element like it."""
    if not (text := text_of(title)):
        raise EditRefused("There is no text there. Click the words themselves.")
    drafts = draft_lists(page, Examples([text]), encoding=encoding)
    for draft in (drafts.best, *drafts.runners_up) if drafts else ():
        if "format" not in draft.keys and any(entry.title == text for entry in draft.entries):
            return draft.keys
    rows = _rows_around(title)
    fields = {"title": _selector(title, rows)}
    if link := _link_selector(title, rows):
        fields["url"] = link
    return {"rows": for_rows(rows), "fields": fields, "min_rows": max(1, min(10, len(rows) // 3))}


def pick_for_column(name: str, cell: Element, source: ListSource) -> Any:
    """The field that reads `cell` in its row."""
    rows = rows_of(source, cell.getroottree().getroot())
    if not set(rows).intersection((cell, *cell.iterancestors())):
        raise EditRefused("That is outside the rows of the list. Click inside an outlined row.")
    if name == "url":
        if link := _link_selector(cell, rows):
            return link
        raise EditRefused("That is not a link.")
    if name == "published" and cell.get("datetime"):
        return f"{_selector(cell, rows)}::attr(datetime)"
    if not text_of(cell):
        raise EditRefused("There is no text there. Click the words themselves.")
    return _selector(cell, rows)


def rows_of(source: ListSource, root: Element) -> list[Element]:
    matches = (select(one, root, "html", in_row=False) for one in source.rows if source.format == "html")
    return [row for row in next(filter(None, matches), []) if hasattr(row, "tag")]


def element_with(text: str, within: list[Element]) -> Element | None:
    """The innermost element that has this text, for those who type it and do not click."""
    wanted = collapse(text).casefold()
    found = None
    while inner := [one for one in within if _is_seen(one) and wanted in text_of(one).casefold()][:1]:
        found, within = inner[0], list(inner[0])
    return found


def _is_seen(element: Element) -> bool:
    return isinstance(element.tag, str) and element.tag not in ("head", "script", "style")


def _rows_around(title: Element) -> list[Element]:
    """The widest elements that each hold one title. A lone title makes a list of one row."""
    root = title.getroottree().getroot()
    path = "/".join(f"*[name()={tag!r}]" for tag in _tags_down_to(title))
    name = min(steps(title))[1]
    rows = [one for one in root.xpath(f"/{path}") if name in (step for _, step in steps(one))]
    if title.tag == "td":
        rows = [one for one in rows if one.getparent().index(one) == title.getparent().index(title)]
    while len(rows) > 1 and len(parents := {row.getparent(): None for row in rows}) == len(rows):
        rows = list(parents)
    return rows or [title]


def _tags_down_to(element: Element) -> list[str]:
    return [str(one.tag).replace("'", "") for one in (element, *element.iterancestors())][::-1]


def _link_selector(element: Element, rows: list[Element]) -> str | None:
    row = _row_of(element, rows)
    links = (*element.xpath("ancestor-or-self::a[@href]"), *element.xpath(".//a[@href]"))
    link = next((one for one in links if one is row or row in one.iterancestors()), None)
    if link is None:
        return None
    return "@href" if link is row else f"{_selector(link, rows)}::attr(href)"


def _row_of(element: Element, rows: list[Element]) -> Element:
    known = set(rows)
    return next(one for one in (element, *element.iterancestors()) if one in known)


def _selector(element: Element, rows: list[Element]) -> str:
    """Of those that find it, the one that finds the same kind of element in most rows, and costs least."""
    own = inside(_row_of(element, rows), _ELEMENTS_IN_ROW)
    costs = {selector: cost for selector, (cost, found) in own.items() if found is element}
    if not costs:
        raise EditRefused("That cannot be told apart from the rest of its row. Click next to it.")
    hits = Counter(
        selector
        for row in rows[:_ROWS_JUDGED]
        for selector, (_, found) in inside(row, _ELEMENTS_IN_ROW).items()
        if selector in costs and min(steps(found)) == min(steps(element))
    )
    return min(costs, key=lambda selector: (-hits[selector], costs[selector]))
