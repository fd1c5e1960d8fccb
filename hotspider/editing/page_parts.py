"""Changes what a draft of `kind: page` watches: the part that matters, parts to ignore, and the price."""

import re
from typing import Any

from hotspider.config.selectors import compile_selector
from hotspider.config.sites import SiteSource
from hotspider.config.writing import changed, keys_of, value_at
from hotspider.discovery.selectors import class_of, for_rows
from hotspider.editing.pages import PageCopy
from hotspider.editing.pointing import pointed_element
from hotspider.editing.refusals import EditRefused
from hotspider.editing.rules import as_list
from hotspider.parsing.markup import Element, text_of

_WITHIN, _IGNORE, _PRICE = ("changes", "within"), ("changes", "ignore"), ("fields", "price")
_ONLY_AN_AMOUNT = re.compile(r"\D{0,4}\d[\d\s.,'’]{0,14}\D{0,4}")


def with_part(text: str, copy: PageCopy, role: str, pointed: int | str) -> str:
    """`role` is `within`, `ignore` or `price`."""
    element = pointed_element(pointed, copy)
    if role == "ignore":
        if any(element in (one, *one.iterancestors()) for one in _found(text, _WITHIN, element)):
            raise EditRefused("That is the part that matters. Click something inside it to ignore that.")
        ignored = as_list(value_at(keys_of(text), _IGNORE))
        return changed(text, _IGNORE, list(dict.fromkeys([*ignored, _ignoring_selector(element)])))
    if role == "price":
        if not re.search(r"\d", text_of(element := _whole_amount(element))):
            raise EditRefused("That cannot be read as a number, so nothing was changed.")
        return changed(text, _PRICE, {"css": for_rows([element]), "type": "number"})
    return changed(text, _WITHIN, _lasting_selector(element))


def widened(text: str, copy: PageCopy) -> str:
    """With the next larger box around the part that matters."""
    for part in _found(text, _WITHIN, copy.parse())[:1]:
        for above in part.iterancestors():
            if text_of(above) != text_of(part):
                return changed(text, _WITHIN, _lasting_selector(above))
    return without_part(text, "within")


def without_part(text: str, part: str) -> str:
    """`part` is `within`, `price`, or the index of a part that is ignored."""
    if not part.isdecimal():
        return changed(text, _PRICE if part == "price" else _WITHIN, None)
    ignored = as_list(value_at(keys_of(text), _IGNORE))
    return changed(text, _IGNORE, [one for index, one in enumerate(ignored) if str(index) != part] or None)


def chosen_parts(source: SiteSource, root: Element) -> dict[str, list[Element]]:
    """What each choice finds in the page, under the name that `without_part` takes."""
    price = next((pick.css or pick.select or pick.xpath for pick in source.fields.get("price", ())), None)
    ignored = {str(index): selector for index, selector in enumerate(source.changes.ignore)}
    selectors = {"within": source.changes.within, "price": price, **ignored}
    return {part: _elements(selector, root) for part, selector in selectors.items() if selector}


def _found(text: str, place: tuple[str, str], in_page: Element) -> list[Element]:
    selector = value_at(keys_of(text), place)
    return _elements(selector, in_page.getroottree().getroot()) if selector else []


def _elements(selector: str, root: Element) -> list[Any]:
    return [one for one in compile_selector(selector, "html", in_row=False)(root) if hasattr(one, "tag")]


def _lasting_selector(element: Element) -> str:
    """One of several notices stands for their box: a new notice would take its place, or come after it."""
    root = element.getroottree().getroot()
    for part in (element, *element.iterancestors()):
        if not _is_by_place(selector := for_rows([part])) and len(_elements(selector, root)) == 1:
            break
    return selector


def _ignoring_selector(element: Element) -> str:
    """To ignore a place in a list would be to ignore each new entry that comes there."""
    if not _is_by_place(selector := for_rows([element])):
        return selector
    if kind := class_of(element):
        return kind
    if element.xpath("ancestor-or-self::*[self::li or self::tr][1][count(../*) > 1]"):
        raise EditRefused("One row of a list cannot be ignored, because a new row would take its place.")
    return selector


def _is_by_place(selector: str) -> bool:
    return ":nth-" in selector or "[href" in selector


def _whole_amount(element: Element) -> Element:
    """A price's sign and cents are often elements of their own."""
    for above in element.iterancestors():
        if not _ONLY_AN_AMOUNT.fullmatch(text_of(above)):
            break
        if text_of(above) != text_of(element):
            element = above
    return element
