"""Chooses the fields of repeated HTML rows: first the text that is their title, then the rest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from statistics import fmean as mean
from typing import Any

from hotspider.discovery.columns import (
    HEADINGS,
    FoundColumn,
    columns_below,
    columns_of,
    link_at,
    name_of,
    opening_of,
    target_of,
)
from hotspider.discovery.details import Values, details_among
from hotspider.discovery.evidence import Examples, heat_score, title_score
from hotspider.parsing.markup import Element, text_of

_STRUCK_OUT_TAGS = {"del", "s", "strike"}

OTHER_NAMES = re.compile(
    r"\b(?:desc\w*|summary|excerpt|abstract|intro|snippet|sub ?title|authors?|by|byline|user\w*|nick\w*|meta"
    r"|date|time|tags?|categor\w+|source|domain|comments?|subjects|kicker|company|employer|location|city|brand"
    r"|price|created|last ?post\w*(?: title)?|latest)\b|作者|公司|来源"
)
_TITLE_NAMES = (
    r"title|headline|\b(?:tit|subject|heading|topic|keyword|word|question|(?:product|item|job) name)\b"
    r"|标题|名称|关键词|话题"
)
_ROLE_NAMES = re.compile(f"{OTHER_NAMES.pattern}|(?P<title>{_TITLE_NAMES})")
_INLINE_TAGS = {"b", "i", "em", "strong", "mark", "code", "font", "sub", "sup"}
_COUNTER = re.compile(r"\D{0,8}\d[\d,.\s]*\D{0,10}")


@dataclass(frozen=True)
class TitleReading:
    """One way to read a title from each row."""

    column: FoundColumn
    selector: str
    texts: list[str]
    score: float


@dataclass
class Cells:
    """A choice of title for some rows, and the other fields that follow from it."""

    title: TitleReading
    columns: list[FoundColumn]
    examples: Examples

    @cached_property
    def score(self) -> float:
        title, rows = self.title, self.title.column.rows
        # A menu's rows are links and nothing more.
        pairs = zip(rows, title.texts, strict=True)
        has_details = mean(len(opening_of(row)) > len(text) + 1 for row, text in pairs)
        is_numbered = rows[0].getparent().tag == "ol" or any(_counts_rows(c.texts) for c in self.columns)
        bonus = (
            (1.25 if self._heat else 1)
            * (1.3 if title.column.heading else 1)
            * (1.3 if is_numbered else 1)
            * (0.85 + 0.45 * has_details)
            * (1 if self._url else 0.8 if self._heat else 0.55)
        )
        return title.score * self.examples.boost(title.texts) * bonus

    def fields(self) -> dict[str, Any]:
        fields = {"title": self.title.selector, "url": self._url, "heat": self._heat}
        named = self.examples.columns_among({column.selector: column.texts for column in self._others})
        details = details_among([values for column in self._others for values in _values_in(column)])
        return {name: pick for name, pick in fields.items() if pick} | details | named

    @cached_property
    def _others(self) -> list[FoundColumn]:
        columns = self.columns + columns_below(self.title.column.rows)
        return sorted(
            (each for each in columns if each.texts != self.title.texts), key=lambda each: each.cost
        )

    @cached_property
    def _heat(self) -> str | None:
        def score(column: FoundColumn) -> float:
            name = re.sub(r"\bposition\b", "", column.name)
            # The sign of a price is often an element of its own.
            holder = column.lineage[:2][-1]
            around = text if len(text := opening_of(holder)) < len(opening_of(column.lineage[0])) + 5 else ""
            return heat_score(name, column.texts, around) * (1 - 0.01 * column.cost)

        counts = [column for column in self._others if score(column) >= 1]
        # The whole row is the last resort, since the next title may have a number of its own.
        best = max(counts, key=lambda column: (column.selector != ".", score(column)), default=None)
        return best.selector if best else None

    @cached_property
    def _url(self) -> str | None:
        title = self.title.column
        own = [link_at(element) for element in title.elements]

        def agreement(column: FoundColumn) -> tuple[int, int, float]:
            pairs = [pair for pair in zip(column.elements, own, strict=True) if pair[0] is not None]
            same_target = sum(target_of(link) == target_of(other) for link, other in pairs)
            return same_target, sum(link is other for link, other in pairs), -column.cost

        links = [column for column in self.columns if _lead_apart(column.elements)]
        if links and agreement(best := max(links, key=agreement))[0]:
            return best.attribute("href")
        if title.rows[0].tag == "dd":
            terms = "preceding-sibling::dt[1]//a[@href]"
            if _lead_apart([next(iter(row.xpath(terms)), None) for row in title.rows]):
                return "preceding-sibling::dt[1]//a/@href"
        unnamed = (
            each for each in links if not any(map(OTHER_NAMES.search, map(name_of, each.lineage[:-1])))
        )
        return next((column.attribute("href") for column in unnamed), None)


def choose_cells(rows: Sequence[Element], examples: Examples) -> list[Cells]:
    """The likeliest title of these rows, and the likeliest that is another text, as far as there are any."""
    columns = columns_of(rows, rows)
    readings = [reading for column in columns for reading in readings_of(column)]
    readings.sort(key=lambda reading: -reading.score * examples.boost(reading.texts))
    others = (reading for reading in readings[1:] if _differ(reading.texts, readings[0].texts))
    second = next(others, None)
    return [Cells(reading, columns, examples) for reading in (*readings[:1], second) if reading]


def _differ(some: list[str], others: list[str]) -> bool:
    pairs = [(one.rstrip(".…"), other.rstrip(".…")) for one, other in zip(some, others, strict=True)]
    return mean(one not in other and other not in one for one, other in pairs) > 0.5


def _counts_rows(texts: list[str]) -> bool:
    numbers = [int(found[1]) for text in texts if (found := re.fullmatch(r"\W?(\d{1,3})\W?", text))]
    return sum(after == before + 1 for before, after in pairwise(numbers)) > 0.6 * len(texts)


def _lead_apart(links: Sequence[Element | None]) -> bool:
    return len(set(map(target_of, links)) - {""}) > 0.6 * len(links)


def _values_in(column: FoundColumn) -> list[Values]:
    """A column's texts, after the attributes in which pages give the same for machines."""
    if _STRUCK_OUT_TAGS.intersection(element.tag for element in column.lineage):
        return []
    name = column.name + " time" * (column.lineage[0].tag == "time")
    attributes = [
        Values(
            column.attribute(key),
            name,
            [each.get(key, "") if each is not None else "" for each in column.elements],
        )
        for key in ("datetime", "content", "title")
        if column.lineage[0].get(key)
    ]
    return [*attributes, Values(column.selector, name, column.texts)]


def readings_of(column: FoundColumn) -> list[TitleReading]:
    links = [link_at(element) for element in column.elements]
    targets = [target_of(link) for link in links]
    is_marked = _role(column) > 1 or any(element.tag in HEADINGS for element in column.lineage)
    scores = [
        (selector, texts, score)
        for selector, texts, fit in _ways(column)
        if (score := fit * title_score(texts, targets, is_marked=is_marked))
    ]
    place = _place(column) * _prominence(column, targets) if scores else 0
    return [TitleReading(column, selector, texts, place * score) for selector, texts, score in scores]


def _ways(column: FoundColumn) -> Iterator[tuple[str, list[str], float]]:
    """An element's whole text, its first piece or its tooltip: the selector, the texts and their fit."""
    parts = [[] if element is None else _parts(element) for element in column.elements]
    own = [[] if element is None else _own_texts(element) for element in column.elements]
    has_lines = mean(len(each) > 1 for each in own) > 0.8 and _breaks_in(column) > 0
    if any(parts):
        wholeness = mean(0.6 ** min(3, len(each) - 1) for each in parts if each)
        yield column.selector, column.texts, wholeness * 0.6 ** min(2, _breaks_in(column))

    texts = [" ".join(each[0].split()) if each else "" for each in own]
    if has_lines or (mean(len(each) > 1 for each in own) < 0.1 and _is_rest_noise(column.texts, texts)):
        # The first line of a paragraph makes up for its being a paragraph.
        fit = 1.6 if has_lines and column.lineage[0].tag == "p" else 1.02
        yield "./text()" if column.selector == "." else f"{column.selector}::text", texts, fit

    attribute = "alt" if column.lineage[0].tag == "img" else "title"
    tips = ["" if element is None else element.get(attribute, "").strip() for element in column.elements]
    cut = [text.rstrip(".… ") for text in column.texts]
    if tips != column.texts and all(map(str.startswith, tips, cut)):
        is_cut_short = any(text.endswith(("...", "…")) for text in column.texts)
        yield column.attribute(attribute), tips, 1.1 if is_cut_short else 0.6 if any(cut) else 0.35


def _breaks_in(column: FoundColumn) -> int:
    """How many times a typical text goes on in a new line."""
    return int(column.lineage[0].xpath("count(.//br[following-sibling::node()[normalize-space()]])"))


def _is_rest_noise(wholes: list[str], texts: list[str]) -> bool:
    """Whether all that follows the texts is badges and counts."""
    pairs = zip(wholes, texts, strict=True)
    rest = [left for whole, text in pairs if text and (left := whole.replace(text, "", 1).strip())]
    repeats = Counter(rest)
    return bool(rest) and mean(repeats[text] > 1 or bool(_COUNTER.fullmatch(text)) for text in rest) > 0.7


def _own_texts(element: Element) -> list[str]:
    return [
        text for text in (element.text, *(child.tail for child in element)) if text and not text.isspace()
    ]


def _parts(element: Element) -> list[Element]:
    """The elements with text of their own. A title has one or two; a whole card has more."""

    def block_of(holder: Element) -> Element:
        is_inline = holder is not element and (holder.tag in _INLINE_TAGS or _is_word(holder))
        return block_of(holder.getparent()) if is_inline else holder

    holders = islice((each for each in element.iter("*") if _own_texts(each)), 8)
    parts = list(dict.fromkeys(map(block_of, holders)))
    is_one_phrase = element.tag in ("a", *HEADINGS) and element in parts and len(parts) == 2
    return parts[:1] if is_one_phrase and not _COUNTER.fullmatch(text_of(parts[1])) else parts


def _is_word(element: Element) -> bool:
    """Some pages give each word of a phrase a span."""
    if element.tag != "span":
        return False
    spans = element.getparent()[:30]
    return len(spans) > 2 and all(
        span.tag == "span"
        and span.get("class") == element.get("class")
        and len((span.text or "").split()) == 1
        for span in spans
    )


def _role(column: FoundColumn) -> float:
    for name in (*map(name_of, column.lineage[:-1][:3] or column.lineage), column.heading):
        # The last word tells what a thing is: a summary-title is a title.
        if said := list(_ROLE_NAMES.finditer(name)):
            return 1.5 if said[-1]["title"] else 0.4
    return 1


def _place(column: FoundColumn) -> float:
    element, tags = column.lineage[0], {element.tag for element in column.lineage}
    fit = _role(column) * (1.5 if tags & HEADINGS else 1.15 if tags & {"b", "strong"} else 1)
    if "a" not in tags and column.lineage[-1].xpath("boolean(.//a[@href])"):
        fit *= 0.85 if element.find(".//a") is not None and tags & HEADINGS else 0.6
    elif "a" not in tags:
        fit *= 0.75
    fit *= 0.6 if element.tag == "p" and "a" not in tags else 1
    fit *= 0.1 if tags & {"button", "label", "option", "time"} or _is_word(element) else 1
    # A link in the middle of a paragraph is part of a sentence.
    around = f"{element.xpath('string(preceding-sibling::node()[1][self::text()])')} {element.tail or ''}"
    fit *= 0.4 if len(around.split()) > 12 else 1
    # Of two texts that are otherwise alike, the title comes first.
    earlier = len(opening_of(column.lineage[-1]).partition(opening_of(element) or " ")[0])
    fit *= 0.45 if earlier > 120 else 0.7 if earlier > 25 else 1
    return float(fit * 0.98**column.cost * column.regularity)


def _prominence(column: FoundColumn, targets: list[str]) -> float:
    """A row's picture links to where its title does. A row with many such titles is a list, not a row."""
    pictured, crowded = [], []
    for row, element, target in islice(zip(column.rows, column.elements, targets, strict=True), 20):
        if element is not None:
            pictures = (next(image.iterancestors("a"), None) for image in islice(row.iter("img"), 5))
            pictured.append(bool(target) and target in map(target_of, pictures))
            crowded.append(_count_alike(element, row) > 2)
    return (1 + 0.25 * mean(pictured or [0])) * (1 - 0.5 * mean(crowded or [0]))


def _count_alike(element: Element, row: Element) -> int:
    """How many things in a row are marked up as this is, down from one of the lists inside the row."""
    path = "."
    for above in (element, *element.iterancestors()):
        if above is row:
            return 1
        step = f"*[name() = '{above.tag}']" if above.tag.isalnum() else "*"
        if above.tag in ("li", "tr", "article", "dd") and len(alike := above.xpath(f"../{step}/{path}")) > 2:
            return len(alike)
        path = f"{step}/{path}"
    return 1
