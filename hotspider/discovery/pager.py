"""Finds the link from a list to its next page."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from hotspider.config.selectors import compile_selector
from hotspider.discovery import selectors
from hotspider.discovery.columns import name_of, opening_of, target_of
from hotspider.parsing.markup import Element

_SAYS_NEXT = re.compile(
    r"\W*(?:next|older|suivante?|page suivante|weiter|nächste|siguiente|próxim[ao]|successiv[ao]"
    r"|avanti|volgende|nästa|neste|næste|następna|sonraki"
    r"|след\w*|далее|впер[её]д|下一?[页頁]|后一?页|次へ|次のページ|다음)"
    r"(?: (?:page|posts|entries|articles|results|seite|página|страница|\d+))?\W*",
    re.IGNORECASE,
)
_ARROWS = {">", "›", "»", ">>", "→"}
_PAGER_NAMES = re.compile(r"\bpag(?:e[rs]?|ing|inat\w+|e ?nav\w*)\b|\bpg\b")
_MOST_LINKS = 5000
_PAGES = 2
"""Enough to see what has slipped off the first page, at the cost of one more request a visit."""


def paging_by(selector: str | None) -> dict[str, Any]:
    return {"paging": {"next": selector, "max_pages": _PAGES}} if selector else {}


def next_links(root: Element) -> list[Element]:
    """The links that lead to a next page, with those that say so most plainly first."""
    scores = {link: _nextness(link) for link in islice(root.iter("a"), _MOST_LINKS) if target_of(link)}
    return sorted(filter(scores.get, scores), key=lambda link: -scores[link])


def next_selector(root: Element, links: list[Element]) -> str | None:
    """A selector for the next page's address. It uses no page number, so it holds on that page too."""
    for link in links[:3]:
        for selector in _selectors(link):
            if set(compile_selector(selector)(root)) == {link.get("href")}:
                return selector
    return "link[rel=next]::attr(href)" if root.xpath("//link[@rel='next'][@href]") else None


def _nextness(link: Element) -> int:
    text, around = opening_of(link), list(islice(link.iterancestors(), 3))
    is_in_pager = any(_PAGER_NAMES.search(name_of(element)) for element in (link, *around))
    if any(_SAYS_NEXT.fullmatch(said) for said in (text, link.get("title", ""), link.get("aria-label", ""))):
        return 3 + is_in_pager
    if "next" in link.get("rel", "").split():
        return 3 if is_in_pager or len(text) < 20 else 0
    if is_in_pager and re.search(r"\bnext\b", f"{name_of(link)} {name_of(around[0])}"):
        return 2
    return int(is_in_pager and text in _ARROWS and bool(re.search(r"\d", link.get("href"))))


def _selectors(link: Element) -> Iterator[str]:
    if "next" in link.get("rel", "").split():
        yield "a[rel~=next]::attr(href)"
    for element, rest in ((link, ""), (link.getparent(), " a")):
        named = (step for _, step in selectors.steps(element) if re.search("next|nxt|older", step.lower()))
        yield from (f"{step}{rest}::attr(href)" for step in named)
    for what, said in (
        ("normalize-space()", link.xpath("normalize-space()")),
        ("@title", link.get("title")),
        ("@aria-label", link.get("aria-label")),
    ):
        if said and said.isprintable() and '"' not in said and not said.isdigit():
            yield f'//a[{what}="{said}"]/@href'
