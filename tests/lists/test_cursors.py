"""Paging by a cursor that goes where `{{ cursor }}` stands."""

import json
from urllib.parse import parse_qs

import pytest

from hotspider.config.problems import BadFile
from hotspider.demo.server import Answer
from hotspider.fetching.fetcher import open_fetcher
from hotspider.fetching.runtime import run
from hotspider.lists.reading import read_list
from tests.lists.support import source_of

READING = "format: json\nrows: items\nfields: {title: name}\n"


@pytest.fixture
def read(serve, project):
    """Reads three pages of ten rows, and gives the number of entries and the requests."""

    def read(config, cursor_in, cursors=('a"b&c=', "{{ 7 }}")):
        def answer(hit):
            number = cursors.index(cursor_in(hit)) + 1 if cursor_in(hit) in cursors else 0
            items = [{"name": f"Row {number * 10 + row}"} for row in range(10)]
            return Answer.json({"items": items, "next": [*cursors, "end"][number], "more": number < 2})

        async def reading():
            async with open_fetcher(project.options) as fetcher:
                return await read_list(source_of(READING + config, f"{site.url}/"), fetcher)

        site = serve({"/": answer})
        return run(reading()), [hit for hit in site.hits if hit.path == "/"]

    return read


@pytest.mark.parametrize("param", ["", ", param: after"])
def test_a_graphql_cursor_is_null_at_first_and_stays_out_of_the_url(read, param):
    config = (
        f"json: {{query: q, variables: {{after: '{{{{ cursor }}}}'}}}}\npaging: {{next: more && next{param}}}"
    )
    result, hits = read(config, lambda hit: json.loads(hit.body)["variables"]["after"])
    assert len(result.entries) == 30
    assert [json.loads(hit.body)["variables"]["after"] for hit in hits] == [None, 'a"b&c=', "{{ 7 }}"]
    assert {hit.target for hit in hits} == {"/"}


def test_a_number_stays_a_number_and_the_first_can_be_given(read):
    config = "json: {after: '{{ cursor or 0 }}'}\npaging: {next: more && next}"
    _, hits = read(config, lambda hit: json.loads(hit.body)["after"], (10, 2**60))
    assert [json.loads(hit.body)["after"] for hit in hits] == [0, 10, 2**60]


@pytest.mark.parametrize("key", ["form", "query"])
def test_a_field_that_is_the_cursor_is_left_out_of_the_first_request(read, key):
    def fields(hit):
        return parse_qs(hit.body.decode() or hit.target.partition("?")[2], keep_blank_values=True)

    config = f"{key}: {{q: '', after: '{{{{ cursor }}}}'}}\npaging: {{next: more && next}}"
    result, hits = read(config, lambda hit: fields(hit).get("after", [None])[0])
    assert (len(result.entries), fields(hits[0])) == (30, {"q": [""]})


def test_a_cursor_that_the_site_ignores_is_a_warning(read):
    result, _ = read("json: {q: tea}\npaging: {next: next, param: cursor}", lambda hit: None)
    assert len(result.entries) == 10
    assert "{{ cursor }}" in str(result.warnings[0])


def test_a_param_named_cursor_keeps_its_meaning(read):
    config = "params: {cursor: mine}\nquery: {c: '{{ cursor }}'}\npaging: {next: more && next, param: after}"
    result, hits = read(config, lambda hit: hit.query.get("after"))
    assert (len(result.entries), {hit.query["c"] for hit in hits}) == (30, {"mine"})


def test_a_cursor_needs_next():
    with pytest.raises(BadFile, match="`cursor` needs `next`"):
        source_of(READING + "json: {after: '{{ cursor }}'}\npaging: {param: page}")
