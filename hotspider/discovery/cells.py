"""Chooses the title, url and heat among the elements of repeated HTML rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, takewhile
from statistics import fmean as mean

from hotspider.discovery import selectors
from hotspider.discovery.evidence import Examples, heat_score, title_score, words
from hotspider.parsing.markup import Element, text_of

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_INLINE = {"b", "i", "em", "strong", "mark", "code", "font", "sub", "sup"}
_TITLE_NAMES = r"title|headline|\b(?:tit|subject|heading|topic|keyword|word|question)\b|标题|名称|关键词|话题"
_OTHER_NAMES = re.compile(
    r"\b(?:desc\w*|summary|excerpt|abstract|intro|snippet|sub ?title|authors?|by|byline|user\w*|nick\w*|meta"
    r"|date|time|tags?|categor\w+|source|domain|comments?|subjects|kicker)\b"
)
_ROLE_NAMES = re.compile(f"{_OTHER_NAMES.pattern}|(?P<title>{_TITLE_NAMES})")
_GOES_NOWHERE = re.compile(r"javascript:|#(?![/!])")
LONGEST_TEXT = 2000
_COUNTER = re.compile(r"\D{0,8}\d[\d,.\s]*\D{0,10}")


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


def choose_cells(rows: Sequence[Element], examples: Examples) -> tuple[dict[str, str], float]:
    """The fields of these rows, and a score that is 0 if they have no title."""
    columns = _columns(rows, rows)
    readings = [(column, *reading) for column in columns for reading in _readings(column)]
    scores = [fit * title_score(texts) * examples.boost(texts) for _, _, texts, fit in readings]
    score = max(scores, default=0)
    if not score:
        return {}, 0
    title, selector, titles, _ = readings[scores.index(score)]
    fields = {"title": selector}
    if url := _url(title, columns):
        fields["url"] = url
    others = [column for column in columns + _columns_below(rows) if column.texts != titles]
    if heat := _heat(others):
        fields["heat"] = heat
    by_cost = sorted(others, key=lambda column: column.cost)
    fields |= examples.columns_among({column.selector: column.texts for column in by_cost})
    # A menu's rows are links and nothing more.
    has_details = mean(len(opening_of(row)) > len(text) for row, text in zip(rows, titles, strict=True))
    is_numbered = rows[0].getparent().tag == "ol" or any(_counts_rows(column.texts) for column in columns)
    bonus = (
        (1.25 if heat else 1)
        * (1.3 if _heading_of(title) else 1)
        * (1.3 if is_numbered else 1)
        * (1 + 0.3 * has_details)
    )
    return fields, score * bonus * (1 if url else 0.8 if heat else 0.55)


def _counts_rows(texts: list[str]) -> bool:
    numbers = [int(found[1]) for text in texts if (found := re.fullmatch(r"\W?(\d{1,3})\W?", text))]
    return sum(after == before + 1 for before, after in pairwise(numbers)) > 0.6 * len(texts)


def _columns(rows: Sequence[Element], scopes: Sequence[Element], prefix: str = "") -> list[FoundColumn]:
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


def _columns_below(rows: Sequence[Element]) -> list[FoundColumn]:
    """Tables often give an entry's details a row of their own."""
    below = [next(row.itersiblings("*"), row) for row in rows]
    if len(set(below) - set(rows)) < 0.9 * len(rows):
        return []
    return _columns(rows, below, f":scope + {selectors.tag_of(below[0])} ")


def _readings(column: FoundColumn) -> Iterator[tuple[str, list[str], float]]:
    """The ways to read a title from a column: the selector, the texts, and how well their place fits."""
    fit = _title_fit(column)
    parts = [[] if element is None else _parts(element) for element in column.elements]
    if any(parts):
        yield (
            column.selector,
            column.texts,
            fit * mean(0.6 ** min(3, len(each) - 1) for each in parts if each),
        )

    own = [[] if element is None else _own_texts(element) for element in column.elements]
    texts = [" ".join(each[0].split()) if each else "" for each in own]
    rest = [
        whole.replace(text, "", 1).strip() for whole, text in zip(column.texts, texts, strict=True) if text
    ]
    if any(rest) and mean(len(each) > 1 for each in own) < 0.1:
        repeats = Counter(filter(None, rest))
        is_noise = [repeats[text] > 1 or bool(_COUNTER.fullmatch(text)) for text in rest if text]
        if mean(is_noise) > 0.7:
            yield "./text()" if column.selector == "." else f"{column.selector}::text", texts, fit * 1.02

    tips = ["" if element is None else element.get("title", "").strip() for element in column.elements]
    cut = [text.rstrip(".… ") for text in column.texts]
    if tips != column.texts and all(map(str.startswith, tips, cut)):
        is_cut_short = any(text.endswith(("...", "…")) for text in column.texts)
        yield _attribute(column, "title"), tips, fit * (1.1 if is_cut_short else 0.6)


def _own_texts(element: Element) -> list[str]:
    return [
        text for text in (element.text, *(child.tail for child in element)) if text and not text.isspace()
    ]


def _parts(element: Element) -> list[Element]:
    """The elements with text of their own. A title has one or two; a whole card has more."""

    def block_of(holder: Element) -> Element:
        return block_of(holder.getparent()) if holder.tag in _INLINE and holder is not element else holder

    holders = islice((each for each in element.iter("*") if _own_texts(each)), 8)
    parts = list(dict.fromkeys(map(block_of, holders)))
    is_one_phrase = element.tag in ("a", *_HEADINGS) and element in parts and len(parts) == 2
    return parts[:1] if is_one_phrase and not _COUNTER.fullmatch(text_of(parts[1])) else parts


def _title_fit(column: FoundColumn) -> float:
    element, tags = column.lineage[0], {element.tag for element in column.lineage}
    fit = 1.5 if tags & _HEADINGS else 1
    fit *= 1 if "a" in tags else 0.85 if element.find(".//a") is not None and tags & _HEADINGS else 0.6
    fit *= 0.6 if element.tag == "p" and "a" not in tags else 1
    fit *= 0.1 if tags & {"button", "label", "option", "time"} else 1
    # A link in the middle of a paragraph is part of a sentence.
    around = f"{element.xpath('string(preceding-sibling::node()[1][self::text()])')} {element.tail or ''}"
    fit *= 0.4 if len(around.split()) > 12 else 1
    for name in (*map(name_of, column.lineage[:-1][:3] or column.lineage), _heading_of(column)):
        # The last word tells what a thing is: a summary-title is a title.
        if said := list(_ROLE_NAMES.finditer(name)):
            fit *= 1.5 if said[-1]["title"] else 0.4
            break
    # Of two texts that are otherwise alike, the title comes first.
    earlier = len(opening_of(column.lineage[-1]).partition(opening_of(element) or " ")[0])
    return float(fit * (0.45 if earlier > 120 else 0.8 if earlier > 25 else 1) * 0.98**column.cost)


def _attribute(column: FoundColumn, name: str) -> str:
    return f"@{name}" if column.selector == "." else f"{column.selector}::attr({name})"


def _url(title: FoundColumn, columns: list[FoundColumn]) -> str | None:
    def is_own_page(links: Sequence[Element | None]) -> bool:
        targets = {link.get("href", "#") for link in links if link is not None}
        return sum(not _GOES_NOWHERE.match(target) for target in targets) > 0.6 * len(links)

    def overlaps_title(column: FoundColumn) -> int:
        pairs = zip(column.elements, title.elements, strict=True)
        return sum(
            link is text or link in text.iterancestors() or text in link.iterancestors()
            for link, text in pairs
            if link is not None and text is not None
        )

    links = [column for column in columns if is_own_page(column.elements)]
    if links and overlaps_title(best := max(links, key=overlaps_title)):
        return _attribute(best, "href")
    if title.rows[0].tag == "dd":
        terms = "preceding-sibling::dt[1]//a[@href]"
        if is_own_page([next(iter(row.xpath(terms)), None) for row in title.rows]):
            return "preceding-sibling::dt[1]//a/@href"
    unnamed = (column for column in links if not _any_name(column, _OTHER_NAMES.search))
    return next((_attribute(column, "href") for column in unnamed), None)


def _any_name(column: FoundColumn, test: Callable[[str], object]) -> bool:
    return any(test(name_of(element)) for element in column.lineage[:-1])


def _heat(columns: list[FoundColumn]) -> str | None:
    def score(column: FoundColumn) -> float:
        element = column.lineage[0]
        icons = (name_of(icon) for icon in element.iterchildren("svg", "i"))
        name = " ".join((*map(name_of, column.lineage[:-1][:2]), *icons, _heading_of(column)))
        return heat_score(re.sub(r"\bposition\b", "", name), column.texts) * (1 - 0.01 * column.cost)

    best = max(columns, key=score, default=None)
    return best.selector if best and score(best) >= 1 else None


def _heading_of(column: FoundColumn) -> str:
    """In a table, the words at the top of the column."""
    cell = next((element for element in column.lineage if element.tag == "td"), None)
    if cell is None:
        return ""
    number = cell.getparent().index(cell) + 1
    return words(str(cell.xpath(f"string((ancestor::table[1]//tr[th])[1]/*[{number}])")))
