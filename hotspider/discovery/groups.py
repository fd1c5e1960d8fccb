"""The sets of an HTML page's elements that could be the rows of a list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from hotspider.discovery.columns import HEADINGS, FoundColumn, link_at, target_of, way_down
from hotspider.discovery.evidence import FEWEST_ROWS
from hotspider.discovery.selectors import class_of, is_blank, steps
from hotspider.parsing.markup import Element

Rows = tuple[Element, ...]

_NEVER_ROWS = {"option", "td", "th", "br", "path", "meta", "link", "input", "button", "label", "img", "code"}
_LEVELS_SEARCHED = 3
_MOST_COMPARED = 2000


def groups_in(root: Element) -> list[Rows]:
    """Siblings that look alike, and the blocks of a list that is cut in several."""
    kinds: dict[tuple[int, str], int] = {}
    kind_of, siblings = {None: -1, root: -1}, defaultdict(list)
    for element in root.iterdescendants("*"):
        parent = element.getparent()
        kind_of[element] = kinds.setdefault((kind_of[parent], class_of(element) or element.tag), len(kinds))
        for _, step in steps(element) if element.tag not in _NEVER_ROWS and not is_blank(element) else ():
            siblings[parent, step].append(element)
    blocks: dict[tuple[object, ...], list[list[Element]]] = defaultdict(list)
    for (parent, step), rows in siblings.items():
        # Blocks belong together if the page names them alike, or if their links are alike.
        if step != rows[0].tag or class_of(parent.getparent() if parent.tag == "tbody" else parent):
            blocks[kind_of[parent], step].append(rows)
        if shape := _link_shape(next(rows[-1].iter("a"), None)):
            blocks[kind_of[parent.getparent()], parent.tag, step, shape].append(rows)
    joined = (list(chain(*parts)) for parts in blocks.values() if sum(map(len, parts)) >= 1.5 * len(parts))
    return list(
        dict.fromkeys(tuple(rows) for rows in (*siblings.values(), *joined) if len(rows) >= FEWEST_ROWS)
    )


def strays_of(rows: Rows, title: FoundColumn) -> Iterator[Element]:
    """Rows of the same list that stand apart from these: sticky threads, a lead story, the rest of a top ten.

    They are near, their title is marked up in the same way, and its link is of the same kind.
    """
    pairs = [pair for pair in zip(title.rows, title.elements, strict=True) if pair[1] is not None]
    look = Counter(_look(element) for _, element in pairs).most_common(1)[0][0]
    way = Counter(way_down(*pair) for pair in pairs).most_common(1)[0][0]
    shapes = {_link_shape(link_at(element)) for _, element in pairs}
    targets = {target_of(link) for row in rows for link in row.iter("a")}
    # A bare link says little, so it must also be in a row like ours, and lead to a folder of ours.
    is_telling = any(name or tag in HEADINGS for tag, name in look)
    shapes -= set() if is_telling else {"", "/"}
    region = _neighbourhood(rows)
    taken = {*rows, *(above for row in rows for above in row.iterancestors())}
    height = len(title.lineage) - 1
    for element in islice(region.iter(title.lineage[0].tag), _MOST_COMPARED):
        lineage, link = [element, *element.iterancestors()], link_at(element)
        if _look(element) != look or _link_shape(link) not in shapes or target_of(link) in targets:
            continue
        outermost = next(number for number, above in enumerate(lineage) if above in taken) - 1
        if outermost < 0 or lineage[outermost + 1] in rows:
            continue
        row = lineage[min(height, outermost)]
        is_alike = row.tag == rows[0].tag and way_down(row, element) == way
        if is_telling or (is_alike and class_of(row) == class_of(title.lineage[-1])):
            targets.add(target_of(link))
            yield row


def common_ancestor(elements: Rows) -> Element:
    """For elements in the page's order."""
    above_first = set(elements[0].iterancestors())
    return next(above for above in elements[-1].iterancestors() if above in above_first)


def _neighbourhood(rows: Rows) -> Element:
    """What holds the rows, a few levels up. A mere wrapper is no level."""
    region = common_ancestor(rows)
    branching = (above for above in region.iterancestors() if len(above) > 1)
    return [region, *islice(branching, _LEVELS_SEARCHED)][-1]


def _look(title: Element) -> tuple[tuple[str, str | None], ...]:
    """A plain link is known by what holds it."""
    parent = title.getparent()
    is_plain = not class_of(title) and title.tag not in HEADINGS
    if is_plain and parent.tag not in ("li", "td"):
        return (parent.tag, class_of(parent)), (title.tag, None)
    return ((title.tag, class_of(title)),)


def _link_shape(link: Element | None) -> str:
    """The folder that a link leads to, without its digits."""
    href = "" if link is None else link.get("href", "")
    return re.sub(r"\d+", "", href.partition("?")[0].rstrip("/").rpartition("/")[0]) + "/" * bool(href)
