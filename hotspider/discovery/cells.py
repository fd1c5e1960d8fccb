"""Chooses the fields of repeated HTML rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import fmean as mean
from typing import Any

from hotspider.discovery.columns import (
    FoundColumn,
    columns_below,
    columns_of,
    link_at,
    name_of,
    opening_of,
    target_of,
)
from hotspider.discovery.details import Values, details_among
from hotspider.discovery.evidence import Examples, heat_score
from hotspider.discovery.titles import OTHER_NAMES, Reading, readings_of
from hotspider.parsing.markup import Element

_STRUCK_OUT = {"del", "s", "strike"}


@dataclass
class Cells:
    """A choice of title for some rows, and the other fields that follow from it."""

    title: Reading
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

        best = max(self._others, key=score, default=None)
        return best.selector if best and score(best) >= 1 else None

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
    if _STRUCK_OUT.intersection(element.tag for element in column.lineage):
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
