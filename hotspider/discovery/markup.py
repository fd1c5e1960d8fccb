"""Finds the repeated rows of an HTML page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from itertools import chain

from lxml import etree

from hotspider.discovery import selectors
from hotspider.discovery.cells import LONGEST_TEXT, choose_cells, name_of, opening_of
from hotspider.discovery.evidence import FEWEST_ROWS, Examples, Proposal, size_score
from hotspider.parsing.markup import Element, text_of

Rows = tuple[Element, ...]

_NEVER_ROWS = {"option", "td", "th", "br", "path", "meta", "link", "input", "button", "label", "img", "code"}
_FURNITURE_TAGS = {
    "nav": 0.2,
    "footer": 0.2,
    "header": 0.3,
    "aside": 0.5,
    "dialog": 0.2,
    "pre": 0.1,
    "p": 0.3,
}
_FURNITURE_NAMES = re.compile(
    r"\b(?:nav|navbar|navigation|menu|submenu|footer|foot|dropdown|breadcrumbs?|pagination|pager|contentinfo"
    r"|modal|cookie|friend\w*|copyright)\b"
)
_SIDE_NAMES = re.compile(
    r"sidebar|\b(?:side|aside|related|recommend\w*|widget|complementary|authors|tags|ads?|references|footnotes?|toc)\b"
)
_LIST_NAMES = re.compile(r"\b(?:hot|rank|trend|popular|board)")
_LAYOUT_NAMES = re.compile(r"\b(?:has|with|no|open|fixed|layout|page|content|main)\b")
_HIDDEN = re.compile(r"display:\s*none")
_GROUPS_GLANCED_AT = 500
_GROUPS_EXAMINED = 25
_GROUPS_PROPOSED = 6


def propose_rows(root: Element, examples: Examples) -> Iterator[Proposal]:
    """The likeliest lists. Scripts and styles are removed from the tree."""
    etree.strip_elements(root, "script", "style", etree.Comment, with_tail=False)
    page = _Page(root)
    judged = []
    groups = nlargest(_GROUPS_GLANCED_AT, _groups(root), key=len)
    for rows in nlargest(_GROUPS_EXAMINED, groups, key=lambda rows: page.promise(rows, examples)):
        fields, score = choose_cells(examples.sample(rows), examples)
        if score:
            judged.append((score * size_score(len(rows)) * page.place(rows), rows, fields))
    for score, rows, fields in nlargest(_GROUPS_PROPOSED, judged, key=lambda each: each[0]):
        yield Proposal({"rows": selectors.for_rows(rows), "fields": fields}, score)


def _groups(root: Element) -> list[Rows]:
    """Siblings that look alike, and the blocks of a list that is cut in several."""
    kinds: dict[tuple[int, str], int] = {}
    kind_of, siblings = {None: -1, root: -1}, defaultdict(list)
    for element in root.iterdescendants("*"):
        parent = element.getparent()
        kind_of[element] = kinds.setdefault((kind_of[parent], _class_of(element) or element.tag), len(kinds))
        for _, step in selectors.steps(element) if element.tag not in _NEVER_ROWS else ():
            siblings[parent, step].append(element)
    blocks: dict[tuple[object, ...], list[list[Element]]] = defaultdict(list)
    for (parent, step), rows in siblings.items():
        # Blocks belong together if the page names them alike, or if their links are alike.
        if step != rows[0].tag or _class_of(parent):
            blocks[kind_of[parent], step].append(rows)
        if shape := _link_shape(rows[-1]):
            blocks[kind_of[parent.getparent()], parent.tag, step, shape].append(rows)
    joined = (list(chain(*parts)) for parts in blocks.values() if sum(map(len, parts)) >= 1.5 * len(parts))
    return list(
        dict.fromkeys(tuple(rows) for rows in (*siblings.values(), *joined) if len(rows) >= FEWEST_ROWS)
    )


def _class_of(element: Element) -> str | None:
    return next((step for cost, step in selectors.steps(element)[1:] if cost < 2), None)


def _link_shape(row: Element) -> str:
    """The folder of a row's first link, without its digits."""
    href = next((link.get("href", "") for link in row.iter("a")), "")
    return re.sub(r"\d+", "", href.partition("?")[0].rstrip("/").rpartition("/")[0]) + "/" * bool(href)


def _parents(rows: Rows) -> set[Element]:
    return {row.getparent() for row in rows}


class _Page:
    """Judges rows by where they stand."""

    def __init__(self, root: Element) -> None:
        self._length = len(text_of(root)) or 1
        self._standings: dict[Element | None, float] = {None: 1}

    def promise(self, rows: Rows, examples: Examples) -> float:
        """A cheap guess at the score, to spare most groups a close look."""
        sample = examples.sample(rows)
        texts = [opening_of(row) for row in sample]
        substance = sum(min(60, len(text.encode(errors="replace"))) for text in set(texts)) / len(texts)
        linked = sum(next(row.iter("a"), None) is not None for row in sample) / len(sample)
        return substance * (0.4 + linked) * size_score(len(rows)) * self.place(rows) * examples.boost(texts)

    def place(self, rows: Rows) -> float:
        parents = _parents(rows)
        standing = sum(map(self._standing, parents)) / len(parents)
        # Many small groups are the tags or authors of a list's rows, rather than its blocks.
        is_scattered = len(parents) > 8 and rows[0].tag in ("a", "span")
        # Rows that long are the sections of a page.
        standing *= 0.4 if len(opening_of(rows[len(rows) // 2])) > LONGEST_TEXT else 1
        return (
            standing
            * (0.5 if is_scattered else 1)
            * (0.3 if _FURNITURE_NAMES.search(name_of(rows[0])) else 1)
        )

    def _standing(self, element: Element) -> float:
        unknown = []
        while element not in self._standings:
            unknown.append(element)
            element = element.getparent()
        standing = self._standings[element]
        for each in reversed(unknown):
            factor = self._factor(each)
            standing = self._standings[each] = (
                min(1.25, standing * factor) if factor > 1 else standing * factor
            )
        return standing

    def _factor(self, element: Element) -> float:
        name = name_of(element)
        if element.tag in _FURNITURE_TAGS:
            return _FURNITURE_TAGS[element.tag]
        if element.get("hidden") is not None or _HIDDEN.search(element.get("style", "")):
            return 0.5
        factor = 0.25 if _FURNITURE_NAMES.search(name) else 0.55 if _SIDE_NAMES.search(name) else 1
        # <div class="with-sidebar"> around most of a long page is no sidebar.
        may_be_layout = element.tag in ("html", "body") or _LAYOUT_NAMES.search(name)
        if factor < 1 and not (may_be_layout and len(text_of(element)) > max(500, 0.7 * self._length)):
            return factor
        return 1.15 if element.tag == "main" or _LIST_NAMES.search(name) else 1
