"""The columns of repeated HTML rows: what one selector finds in each of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from hotspider.discovery import selectors
from hotspider.discovery.evidence import words
from hotspider.parsing.markup import Element, text_of

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
LONGEST_TEXT = 2000
_GOES_NOWHERE = re.compile(r"javascript:|#(?![/!])|$")


@dataclass
class FoundColumn:
    """What one selector finds in each row."""

    selector: str
    cost: float
    rows: Sequence[Element]
    elements: Sequence[Element | None]

    @cached_property
    def texts(self) -> list[str]:
        return ["" if element is None else opening_of(element) for element in self.elements]

    @cached_property
    def lineage(self) -> list[Element]:
        """A typical element, and its ancestors inside its row."""
        pairs = [pair for pair in zip(self.elements, self.rows, strict=True) if pair[0] is not None]
        element, row = pairs[len(pairs) // 2]
        assert element is not None
        outside = row.getparent()
        return [element, *takewhile(lambda above: above is not outside, element.iterancestors())]

    @cached_property
    def heading(self) -> str:
        """In a table, the words at the top of the column."""
        cell = next((element for element in self.lineage if element.tag in ("td", "th")), None)
        if cell is None:
            return ""
        number = cell.getparent().index(cell) + 1
        return words(str(cell.xpath(f"string((ancestor::table[1]//tr[th][not(td)])[1]/*[{number}])")))

    @cached_property
    def name(self) -> str:
        """All that the page calls the column, as words."""
        icons = self.lineage[0].iterchildren("svg", "i")
        return " ".join((*map(name_of, (*self.lineage[:-1][:2], *icons)), self.heading))

    @cached_property
    def regularity(self) -> float:
        """The share of its elements that have the commonest class, and place in their rows."""
        pairs = zip(self.elements, self.rows, strict=True)
        places = Counter(
            (way_down(row, element), selectors.class_of(element))
            for element, row in pairs
            if element is not None
        )
        return max(places.values()) / places.total()

    def attribute(self, name: str) -> str:
        return f"@{name}" if self.selector == "." else f"{self.selector}::attr({name})"


def way_down(row: Element, element: Element) -> tuple[str, ...]:
    """The tags between a row and an element in it, but for those that only give emphasis."""
    between = takewhile(lambda above: above is not row, (element, *element.iterancestors()))
    return tuple(each.tag for each in between if each.tag not in ("b", "strong", "font", "em", "i"))


def target_of(link: Element | None) -> str:
    """Where a link leads: nothing, if it stays on the page."""
    href = "" if link is None else link.get("href", "").strip()
    return "" if _GOES_NOWHERE.match(href) else href


def link_at(element: Element | None) -> Element | None:
    """The link that an element is, is in, or begins with."""
    if element is None:
        return None
    return next(element.iterancestors("a"), next(element.iter("a"), None))


def opening_of(element: Element) -> str:
    """An element's text, or the start of one that is too long for any field."""
    text = ""
    for piece in element.itertext():
        text += " ".join(piece.split()) + " "
        if len(text) > LONGEST_TEXT:
            return text
    return text_of(element)


def name_of(element: Element) -> str:
    """The words that the page's authors gave an element."""
    return words(
        " ".join(element.get(name, "") for name in ("class", "id", "itemprop", "data-testid", "role", "slot"))
    )


def columns_of(rows: Sequence[Element], scopes: Sequence[Element], prefix: str = "") -> list[FoundColumn]:
    """One for each different set of elements that most rows have, under its cheapest selector."""
    found = [selectors.inside(scope) for scope in scopes]
    counts = Counter(selector for matches in found for selector in matches)
    alike = defaultdict(list)
    for selector, count in counts.items():
        if count >= len(rows) / 2 and not (prefix and selector == "."):
            matches = [each.get(selector) for each in found]
            cost = max(match[0] for match in matches if match)
            alike[tuple(match[1] if match else None for match in matches)].append((cost, selector))
    cheapest = {elements: min(names, key=lambda name: name[0]) for elements, names in alike.items()}
    return [FoundColumn(prefix + name, cost, scopes, elements) for elements, (cost, name) in cheapest.items()]


def columns_below(rows: Sequence[Element]) -> list[FoundColumn]:
    """Tables often give an entry's details a row of their own."""
    below = [next(row.itersiblings("*"), row) for row in rows]
    if len(set(below) - set(rows)) < 0.9 * len(rows):
        return []
    return columns_of(rows, below, f":scope + {selectors.tag_of(below[0])} ")
