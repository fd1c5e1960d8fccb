import json
from pathlib import Path

import pytest

from hotspider.errors import Cause, SourceError
from hotspider.parsing.pdf import MAX_PAGES, pdf_pages
from tests.lists.support import entries
from tests.parsing.pdfs import make_pdf

REPORT = make_pdf(["Ranking", "1. Tea 300"], ["2. Rice 200"])


def test_rows_are_lines():
    config = r"""
        format: pdf
        fields: {title: {json: text, regex: '^\d+\. (\w+)'}, heat: {json: text, regex: '\d+$'}}
    """
    found = [(entry.title, entry.heat, entry.extra["page"]) for entry in entries(config, REPORT)]
    assert found == [("Tea", 300, 1), ("Rice", 200, 2)]


def table(*rows, left=50, step=18):
    """Drawn a column at a time, so that the order in the file tells nothing."""
    places = (
        (x, 700 - step * n, cell)
        for n, row in enumerate(rows)
        for x, cell in zip((0, 50, 200), row, strict=True)
    )
    return sorted((left + x, y, cell) for x, y, cell in places if cell)


TEAS = [("1.", "Green tea", "300"), ("2.", "Black tea", "250"), ("3.", "Oolong", "120"), ("4.", "Mate", "90")]
TABLES = {
    "plain": [table(*TEAS)],
    "with a head, over two pages": [table(("Rank", "Name", "Cups"), *part) for part in (TEAS[:2], TEAS[2:])],
    "in two columns": [table(*TEAS[:2]) + table(*TEAS[2:], left=330)],
    "a cell that wraps": [table(("1.", "Green", "300"), ("", "tea", ""), *TEAS[1:], step=14)],
    "centred beside it": [
        [*table(("1.", "", "300"), *TEAS[1:], step=30), (100, 707, "Green"), (100, 693, "tea")]
    ],
    "with tight rows": [table(*TEAS, step=11)],
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_read_row_by_row(name):
    config = r"""
        format: pdf
        fields: {title: {json: text, regex: '^\d+\. (.+) \d+$'}, heat: 'cells[2]'}
    """
    found = [(entry.title, entry.heat) for entry in entries(config, make_pdf(*TABLES[name]))]
    assert found == [(title, int(heat)) for _, title, heat in TEAS]


def test_a_ranking_that_chromium_printed():
    """Its pages have centred cells, cells that start at the top, and two columns under a watermark."""
    names = ["Green tea", "Black tea from the high hills of the far north, picked in spring", "Oolong 2024"]
    names += ["龙井茶", "云南普洱熟茶七子饼二〇二四年春季头采古树纯料", "Mate"]
    config = "format: pdf\nrequired: heat\nfields:\n  title: cells[1]\n  heat: cells[2]\n"
    config += "  id: {template: '{{ row.page }} {{ row.line }}'}"
    found = entries(config, (Path(__file__).parent / "printed_ranking.pdf").read_bytes())
    assert [entry.title for entry in found] == names * 4
    assert [entry.heat for entry in found] == [3000 // rank for rank in [*range(1, 7)] * 2 + [*range(1, 13)]]


def test_a_row_that_lacks_a_cell_is_still_a_row():
    body = make_pdf(table(TEAS[0], ("", "Sencha", "300"), ("3.", "Oolong", ""), step=14))
    assert [entry.title for entry in entries("format: pdf", body)] == [
        "1. Green tea 300",
        "Sencha 300",
        "3. Oolong",
    ]


def test_rows_may_be_the_pieces_in_reading_order():
    body = make_pdf([(50, 700, "Tea"), (50, 686, "Rice"), (350, 700, "Oats"), (350, 686, "Rye")])
    assert [entry.title for entry in entries("format: pdf\nrows: pieces", body)] == [
        "Tea",
        "Rice",
        "Oats",
        "Rye",
    ]


def test_rows_may_be_pages():
    found = entries("format: pdf\nrows: pages", REPORT)
    assert [entry.title for entry in found] == ["Ranking 1. Tea 300", "2. Rice 200"]


@pytest.mark.parametrize(
    ("body", "timeout", "cause"),
    [
        (b"<html>", 60, Cause.UNREADABLE),
        (REPORT[:40], 60, Cause.UNREADABLE),
        (make_pdf(*[[]] * (MAX_PAGES + 1)), 60, Cause.TOO_LARGE),
        (make_pdf(*[["Tea 300"] * 20] * MAX_PAGES), 0.001, Cause.TIMEOUT),
    ],
    ids=["not a PDF", "damaged", "too many pages", "too slow"],
)
def test_limits(body, timeout, cause):
    with pytest.raises(SourceError) as raised:
        pdf_pages(body, timeout)
    assert raised.value.cause == cause


def test_the_reference_files(reference):
    lines = (reference / "pdf/expected.jsonl").read_text().splitlines()
    assert len(lines) == 9
    for case in map(json.loads, lines):
        pages = pdf_pages((reference / "pdf" / case["file"]).read_bytes())
        assert len(pages) == case["pages"]
        assert "".join(case["contains"].split()) in "".join("".join(pages).split())
