import json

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
