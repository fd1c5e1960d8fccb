"""Finds the repeated rows of an HTML page: the sets of look-alike elements, and the likeliest of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import chain, islice
from typing import Any

from lxml import etree

from hotspider.discovery import selectors
from hotspider.discovery.cells import Cells, choose_cells
from hotspider.discovery.columns import (
    HEADINGS,
    LONGEST_TEXT,
    FoundColumn,
    link_at,
    name_of,
    opening_of,
    target_of,
    way_down,
)
from hotspider.discovery.evidence import FEWEST_ROWS, Examples, Proposal, size_score
from hotspider.discovery.pager import next_links, next_selector, paging_by
from hotspider.discovery.selectors import class_of, is_blank, steps
from hotspider.parsing.markup import Element

_GROUPS_GLANCED_AT = 500
_GROUPS_EXAMINED = 25
_GROUPS_WIDENED = 3
_GROUPS_PROPOSED = 6

Rows = tuple[Element, ...]

_NEVER_ROWS = {"option", "td", "th", "br", "path", "meta", "link", "input", "button", "label", "img", "code"}
_LEVELS_SEARCHED = 3
_MOST_COMPARED = 2000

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
    r"|modal|cookie|friend\w*|copyright|mega\w*|topnav|mainnav|subnav|facets?)\b"
)
_SIDE_NAMES = re.compile(
    r"side ?(?:bar|nav|col)|slider|slideshow|carousel|\b(?:side|aside|related|recommend\w*|widget"
    r"|complementary|authors|tags|ads?|references|footnotes?|toc|swiper|slides|ticker|viewed|filters?)\b"
)
_LIST_NAMES = re.compile(r"\b(?:hot|rank|trend|popular|board)")
_LAYOUT_NAMES = re.compile(
    r"\b(?:has|with|no|open|fixed|layout|page|content|main|wrap\w*|body|container|bg)\b"
)
_HIDDEN_STYLE = re.compile(r"display:\s*none")
_ASIDE_FACTOR = 0.55
_PICTURE_BULK = 30
_MOST_ROW_BULK = 500


@dataclass(frozen=True)
class _Judged:
    score: float
    rows: Rows
    cells: Cells


def propose_rows(root: Element, examples: Examples) -> Iterator[Proposal]:
    """The likeliest lists. Scripts and styles are removed from the tree."""
    etree.strip_elements(root, "script", "style", etree.Comment, with_tail=False)
    search = _Search(root, examples)
    groups = nlargest(_GROUPS_GLANCED_AT, groups_in(root), key=len)
    promises = {rows: search.promise(rows) for rows in groups}
    least = 0.1 * max(promises.values(), default=0)
    examined = [
        rows
        for rows in nlargest(_GROUPS_EXAMINED, groups, key=promises.__getitem__)
        if promises[rows] >= least
    ]
    judged = [each for rows in examined for each in search.judge(rows)]
    judged += [wider for each in _best(judged, _GROUPS_WIDENED) for wider in search.widen(each)]
    for each in _best(judged, _GROUPS_PROPOSED):
        keys = {"rows": selectors.for_rows(each.rows), "fields": each.cells.fields()}
        yield Proposal(keys | search.paging(each.rows), each.score)


def _best(judged: list[_Judged], most: int) -> list[_Judged]:
    """Without those that only repeat a part of a better one."""
    best: dict[frozenset[str], _Judged] = {}
    for each in sorted(judged, key=lambda each: -each.score):
        best.setdefault(frozenset(filter(None, each.cells.title.texts)), each)
    return list(best.values())[:most]


class _Search:
    def __init__(self, root: Element, examples: Examples) -> None:
        self._root, self._examples, self._places = root, examples, Places(root)

    def promise(self, rows: Rows) -> float:
        """A cheap guess at the score, to spare most groups a close look."""
        sample = self._examples.sample(rows)
        texts = [opening_of(row) for row in sample]
        substance = sum(min(60, len(text.encode(errors="replace"))) for text in set(texts)) / len(texts)
        linked = sum(next(row.iter("a"), None) is not None for row in sample) / len(sample)
        place = size_score(len(rows)) * self._places.score(rows)
        return (5 + substance) * (0.4 + linked) * place * self._examples.boost(texts)

    def judge(self, rows: Rows) -> list[_Judged]:
        place = size_score(len(rows)) * self._places.score(rows)
        choices = choose_cells(self._examples.sample(rows), self._examples)
        return [_Judged(place * cells.score, rows, cells) for cells in choices]

    def widen(self, judged: _Judged) -> list[_Judged]:
        """The same list with the rows that stand apart from it, which is better than any part of it."""
        rows, prominence = judged.rows, self._places.prominence
        least = 0.8 * prominence(rows[0].getparent())
        strays = {row for row in strays_of(rows, judged.cells.title.column) if prominence(row) >= least}
        if not strays:
            return []
        wanted = strays.union(rows)
        widened = []
        for wider in self.judge(tuple(row for row in self._root.iter() if row in wanted))[:1]:
            # If the rows read much worse together, they are still offered, and so raise a doubt.
            least = 1.01 if wider.score > 0.6 * judged.score else 0.7
            widened.append(replace(wider, score=max(wider.score, least * judged.score)))
        return widened

    def paging(self, rows: Rows) -> dict[str, Any]:
        selector = next_selector(self._root, self._places.pagers_of(rows) or self._places.next_links)
        return paging_by(selector)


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


class Places:
    """Judges rows by where they stand in their page, and by how much of it they fill."""

    def __init__(self, root: Element) -> None:
        self.next_links = next_links(root)
        self._bulk = _bulks(root)
        # How far down the page each element is, from 0 to 1.
        self._depths = {element: 1 - number / len(self._bulk) for number, element in enumerate(self._bulk)}
        self._whole = self._bulk[root] or 1
        around = root.xpath(
            "(.//nav | .//header | .//footer)[not(ancestor::nav | ancestor::header | ancestor::footer)]"
        )
        self._content = self._whole - sum(self._bulk[element] for element in around)
        self._prominences: dict[Element | None, float] = {None: 1}
        self._landmarks = {above for mark in root.iter("h1", "main") for above in mark.iterancestors()}

    def score(self, rows: Rows) -> float:
        parents = {row.getparent() for row in rows}
        prominence = sorted(self.prominence(row.getparent()) for row in rows)[len(rows) // 4]
        # Many small groups are the tags or authors of a list's rows, rather than its blocks.
        is_scattered = len(parents) > 8 and rows[0].tag in ("a", "span")
        # Rows that long, or with that many links, are the sections of a page.
        middling = sorted(rows, key=self._bulk.__getitem__)[len(rows) // 2]
        is_long = (
            self._bulk[middling] > LONGEST_TEXT or middling.xpath("count(.//a)") > 18
        ) and middling.tag != "article"
        share = sum(min(_MOST_ROW_BULK, self._bulk[row]) for row in rows) / self._whole
        return float(
            prominence
            * (0.4 if is_long else 1)
            * (1.15 if middling.tag == "article" else 1)
            * (0.5 if is_scattered else 1)
            * (0.3 if _FURNITURE_NAMES.search(name_of(rows[0])) else 1)
            * min(1.2, max(0.55, (share / 0.25) ** 0.25))
            * (1 - 0.05 * self._depths[rows[0]])
            * (1.4 if self.pagers_of(rows) else 1)
        )

    def pagers_of(self, rows: Rows) -> list[Element]:
        """The links to a next page that have little else than these rows beside them."""
        bulk, region = sum(self._bulk[row] for row in rows), common_ancestor(rows)
        while (above := region.getparent()) is not None and self._bulk[above] < 1.6 * bulk + 200:
            region = above
        inside = set(rows)
        return [
            link
            for link in self.next_links[:10]
            if region in (lineage := set(link.iterancestors())) and inside.isdisjoint(lineage)
        ]

    def prominence(self, element: Element) -> float:
        unknown = []
        while element not in self._prominences:
            unknown.append(element)
            element = element.getparent()
        prominence = self._prominences[element]
        for each in reversed(unknown):
            factor = self._factor(each)
            if factor == _ASIDE_FACTOR and prominence < 0.7:  # a slider in a sidebar is no further aside
                factor = 1
            prominence = self._prominences[each] = (
                min(1.25, prominence * factor) if factor > 1 else prominence * factor
            )
        return prominence

    def _factor(self, element: Element) -> float:
        name, bulk = name_of(element), self._bulk[element]
        if element.tag in _FURNITURE_TAGS:
            return _FURNITURE_TAGS[element.tag]
        if element.get("hidden") is not None or _HIDDEN_STYLE.search(element.get("style", "")):
            return 0.5
        factor = 0.25 if _FURNITURE_NAMES.search(name) else _ASIDE_FACTOR if _SIDE_NAMES.search(name) else 1
        # <div class="with-sidebar"> around most of a page, or around its heading, is no sidebar.
        may_be_layout = element.tag in ("html", "body") or _LAYOUT_NAMES.search(name)
        least = 0.2 if element in self._landmarks else 0.6
        if factor < 1 and not (may_be_layout and bulk > max(500, least * self._content)):
            return factor
        return 1.15 if element.tag == "main" or _LIST_NAMES.search(name) else 1


def _bulks(root: Element) -> dict[Element, int]:
    """How much each element shows: the bytes of its text, and something for each picture."""

    def size(text: str | None) -> int:
        return len(" ".join(text.split()).encode(errors="replace")) if text else 0

    bulks: dict[Element, int] = {}
    for element in reversed(list(root.iter())):
        inside = size(element.text) + sum(bulks[child] + size(child.tail) for child in element)
        bulks[element] = _PICTURE_BULK if element.tag in ("img", "select") else inside
    return bulks
