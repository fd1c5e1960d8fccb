"""Judges rows by where they stand in their page, and by how much of it they fill."""

import re

from hotspider.discovery.columns import LONGEST_TEXT, name_of
from hotspider.discovery.groups import Rows, common_ancestor
from hotspider.discovery.pager import next_links
from hotspider.parsing.markup import Element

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
_HIDDEN = re.compile(r"display:\s*none")
_ASIDE = 0.55
_PICTURE_BULK = 30
_MOST_ROW_BULK = 500


class Places:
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
        self._standings: dict[Element | None, float] = {None: 1}
        self._landmarks = {above for mark in root.iter("h1", "main") for above in mark.iterancestors()}

    def score(self, rows: Rows) -> float:
        parents = {row.getparent() for row in rows}
        standing = sorted(self.standing(row.getparent()) for row in rows)[len(rows) // 4]
        # Many small groups are the tags or authors of a list's rows, rather than its blocks.
        is_scattered = len(parents) > 8 and rows[0].tag in ("a", "span")
        # Rows that long, or with that many links, are the sections of a page.
        middling = sorted(rows, key=self._bulk.__getitem__)[len(rows) // 2]
        is_long = (
            self._bulk[middling] > LONGEST_TEXT or middling.xpath("count(.//a)") > 18
        ) and middling.tag != "article"
        share = sum(min(_MOST_ROW_BULK, self._bulk[row]) for row in rows) / self._whole
        return float(
            standing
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

    def standing(self, element: Element) -> float:
        unknown = []
        while element not in self._standings:
            unknown.append(element)
            element = element.getparent()
        standing = self._standings[element]
        for each in reversed(unknown):
            factor = self._factor(each)
            if factor == _ASIDE and standing < 0.7:  # a slider in a sidebar is no further aside
                factor = 1
            standing = self._standings[each] = (
                min(1.25, standing * factor) if factor > 1 else standing * factor
            )
        return standing

    def _factor(self, element: Element) -> float:
        name, bulk = name_of(element), self._bulk[element]
        if element.tag in _FURNITURE_TAGS:
            return _FURNITURE_TAGS[element.tag]
        if element.get("hidden") is not None or _HIDDEN.search(element.get("style", "")):
            return 0.5
        factor = 0.25 if _FURNITURE_NAMES.search(name) else _ASIDE if _SIDE_NAMES.search(name) else 1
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
