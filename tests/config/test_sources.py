"""What the keys of a good file mean."""

import pytest

from hotspider.config.catalogue import parse_source
from tests.config.samples import GOOD, SITE


@pytest.mark.parametrize("word", ["996", "no", "3.10", "007", "1e3", "12:30", "2026-01-01", "0x1F", "on"])
def test_text_that_yaml_would_retype_stays_as_typed(word):
    source = parse_source(f"{GOOD}title: {word}\ntags: {word}\nparams: {{q: {word} }}", "hot")
    assert (source.title, source.tags, source.params) == (word, [word], {"q": word})


def test_numbers_and_booleans_are_converted_where_wanted():
    source = parse_source(GOOD + "enabled: no\nmin_rows: 010\ndelay: 500ms\nrender: yes", "hot")
    assert (source.enabled, source.min_rows, source.delay, source.render.auto) == (False, 10, 0.5, False)


def test_a_json_body_has_real_numbers():
    source = parse_source(GOOD + "json: {a: 1, b: '1', c: [true, null, 2.5], d: 007, e: no}", "hot")
    assert source.json_body == {"a": 1, "b": "1", "c": [True, None, 2.5], "d": "007", "e": "no"}
    assert source.http_method == "POST"


def test_ordinary_comments_anchors_and_document_marks_are_fine():
    text = "---\nurl: http://example.test/ #mine\nrows: li # each\nfields:\n  title: &a {css: a}\n"
    source = parse_source(text + "  id: {<<: *a, regex: x}\nnote: 注意：你好，世界\n---\n", "hot")
    assert (source.fields["id"][0].css, source.note) == ("a", "注意：你好，世界")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GOOD, (120, 600, 7200)),
        (GOOD + "revisit: 5m", (300, 300, 300)),
        (GOOD + "revisit: {min: 1m}", (60, 600, 7200)),
        (GOOD + "revisit: {min: 1d}", (86400, 86400, 86400)),
        (GOOD + "revisit: {max: 1m}", (60, 60, 60)),
        (GOOD + "revisit: {initial: 3h}", (120, 10800, 10800)),
        (SITE + "revisit: {budget: 500}", (3600, 86400, 90 * 86400)),
    ],
)
def test_a_partial_revisit_is_completed(text, expected):
    revisit = parse_source(text, "hot").revisit
    assert (revisit.min, revisit.initial, revisit.max) == expected


def test_extends_overrides_merges_and_removes():
    text = "extends: github\nenabled: false\nmin_rows: null\nfields: {heat: b, description: null}"
    source = parse_source(text, "mine")
    assert (source.name, source.url) == ("mine", "https://github.com/trending")
    assert (source.enabled, source.min_rows) == (False, 1)
    assert {name: picks[0].select for name, picks in source.fields.items()} == {
        "title": "h2 a",
        "url": "h2 a::attr(href)",
        "heat": "b",
        "summary": "p",
    }


def test_a_param_with_no_default_is_for_queries():
    assert parse_source(GOOD + "params: {q: null}", "hot").queries_only
    assert not parse_source(GOOD + "params: {q: ''}", "hot").queries_only


@pytest.mark.parametrize(
    ("base", "edit", "changes"),
    [
        (GOOD, "title: x\ntags: a\nnote: b\nenabled: false\ndelay: 9\nrevisit: 1h\nformat: html", False),
        (GOOD, "  url: a::attr(href)", True),
        (GOOD, "headers: {Referer: x}", True),
        (GOOD, "timezone: Asia/Tokyo", True),
        (GOOD, "render: {capture: api}", True),
        (SITE, "concurrency: 4", False),
        (SITE, "fields: {price: b}", True),
    ],
)
def test_extraction_id_follows_what_is_requested_or_extracted(base, edit, changes):
    assert (parse_source(base, "a").extraction_id != parse_source(base + edit, "a").extraction_id) == changes
