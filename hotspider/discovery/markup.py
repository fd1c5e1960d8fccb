"""Finds the repeated rows of an HTML page."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import nlargest
from typing import Any

from lxml import etree

from hotspider.discovery import selectors
from hotspider.discovery.cells import Cells, choose_cells
from hotspider.discovery.columns import opening_of
from hotspider.discovery.evidence import Examples, Proposal, size_score
from hotspider.discovery.groups import Rows, groups_in, strays_of
from hotspider.discovery.pager import next_selector, paging_by
from hotspider.discovery.places import Places
from hotspider.parsing.markup import Element

_GROUPS_GLANCED_AT = 500
_GROUPS_EXAMINED = 25
_GROUPS_WIDENED = 3
_GROUPS_PROPOSED = 6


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
        rows, standing = judged.rows, self._places.standing
        least = 0.8 * standing(rows[0].getparent())
        strays = {row for row in strays_of(rows, judged.cells.title.column) if standing(row) >= least}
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
