"""Selectors, fields, filters and ranks."""

from datetime import UTC, datetime

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.errors import SourceError
from hotspider.messages import Reply
from hotspider.parsing import fields
from hotspider.parsing.rows import extract_fields
from tests.lists.support import URL, entries, extraction, titles

PAGE = """<h1>Board</h1><ul>
<li data-id="7" data-x='{"n": 3}'><a href="a?id=1&amp;utm_source=x&amp;t=9#top"> One <b>&amp;</b><br>all
  <script>x()</script><!-- c --></a><span>own<em>1.2万</em></span><i>x</i><i>y</i></li><p>after</p></ul>"""
ROWS = [
    {"name": "ad", "n": 99, "is_ad": 1},
    {"name": "b", "n": "5"},
    {"name": "c", "n": 20, "is_ad": 0},
    {"name": "d"},
    {"name": "b", "n": 50},
    {"n": 1},
]
BY_NAME = "format: json\nfields: {title: name, heat: n}\n"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("a", "One & all"),
        ("'span::text'", "own"),
        ("'@data-id'", "7"),
        ("'::attr(data-id)'", "7"),
        ("//i", "x"),
        ("//h1", None),
        ("/html/body/h1", "Board"),
        ("'(//i)[last()]'", "y"),
        ("'following-sibling::p'", "after"),
        ("{css: i, type: list}", ["x", "y"]),
        ("{css: em, type: number}", 12000),
        ("{xpath: 'count(i)', type: number}", 2),
        (r"{css: 'a::attr(href)', regex: 'id=(\d+)'}", "1"),
        ("{css: 'a::attr(href)', type: url}", f"{URL}a?id=1&t=9#top"),
        ("{xpath: '@data-x', json: n}", 3),
        ("[nothing, {css: i, regex: z}, em]", "1.2万"),
        ("[{css: nothing, default: 007}, em]", "1.2万"),
        ("{css: nothing, default: 007}", "007"),
        ("{css: i, template: '{{ value | upper }} of {{ title }}'}", "X of One & all"),
        ("{template: '{{ heat }}'}", None),
    ],
)
def test_a_field_of_an_html_row(field, value):
    [entry] = entries(f"rows: li\nfields:\n  x: {field}\n  title: a\n  heat: nothing", PAGE)
    assert entry.extra.get("x") == value


def test_built_in_fields_are_typed():
    config = """
        format: json
        timezone: Asia/Shanghai
        rows: 数据.列表[?状态=='好']
        fields:
          url: {template: "/s?q={{ title }}&k={{ row.类 }}"}
          title: {json: 标题, type: html}
          heat: 热度
          published: at
          id: id
          raw: raw
    """
    row = {"标题": "<em>甲</em> &amp; 乙", "热度": "3万", "at": "2026-01-01 08:00", "id": 2**63, "状态": "好"}
    [entry] = entries(config, {"数据": {"列表": [{**row, "类": "a b", "raw": {"k": [0]}}, {"标题": "x"}]}})
    assert (entry.title, entry.heat, entry.id, entry.key) == ("甲 & 乙", 30000, str(2**63), str(2**63))
    assert entry.url == "http://example.test/s?q=%E7%94%B2%20%26%20%E4%B9%99&k=a%20b"
    assert (entry.published, entry.extra) == (datetime(2026, 1, 1, tzinfo=UTC), {"raw": {"k": [0]}})


@pytest.mark.parametrize(
    ("heat", "value"), [("n", None), ("{json: n, decimal: ','}", 1200), ("{json: n, decimal: .}", 1.2)]
)
def test_an_ambiguous_number_needs_its_decimal_mark(heat, value):
    found = extraction(f"format: json\nfields: {{title: n, heat: {heat}}}", [{"n": "1.200 Stimmen"}])
    assert found.entries[0].heat == value
    assert ("set `decimal`" in found.explanation[-1]) == (value is None)


def test_links_respect_base_and_only_lead_to_the_web():
    hrefs = ["x", "//b.test/", "javascript:go()", "file:///etc/passwd", "#"]
    page = '<base href="/base/">' + "".join(f'<a href="{href}">{href}</a>' for href in hrefs)
    found = entries("rows: a\nfields: {title: ., url: '@href'}", page)
    assert [entry.url for entry in found] == [
        "http://example.test/base/x",
        "http://b.test/",
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", "ad b c d"),
        ("skip: 2", "c d b"),
        ("limit: 2", "ad b"),
        ("drop: is_ad", "b c d"),
        ("drop: {json: name, equals: [b, d]}", "ad c"),
        ("drop: {field: title, regex: ^a}", "b c d"),
        ("keep: [{field: heat, min: 10}, {json: n, max: 50}]", "c b"),
        ("keep: {template: '{{ heat > 20 }}'}", "ad b"),
        ("required: heat", "ad b c"),
        ("sort: -heat", "ad b c d"),
        ("sort: heat\nlimit: 2", "b c"),
        ("sort: -title", "d c b ad"),
        ("key: heat", "ad b c d b"),
    ],
)
def test_rank_is_given_after_filtering_and_sorting(keys, expected):
    found = entries(BY_NAME + keys, ROWS)
    assert [(entry.rank, entry.title) for entry in found] == list(enumerate(expected.split(), 1))


def test_an_element_with_no_text_still_meets_a_condition():
    page = "<li>a<i class=ad></i><li>b"
    assert titles("rows: li\nfields: {title: .}\ndrop: i.ad", page) == ["b"]


@pytest.mark.parametrize("identity", ["key: title", "ignore_params: rid"])
def test_a_per_request_tracking_id_does_not_change_the_key(identity):
    config = f"format: json\nfields: {{title: t, url: u}}\n{identity}"
    assert len({entries(config, [{"t": "a", "u": f"/a?rid={n}"}])[0].key for n in (1, 2)}) == 1


def test_the_first_rows_selector_that_matches_wins():
    config = "format: json\nrows: [data.cards, cards]\nfields: {title: t}"
    assert titles(config, {"data": {"cards": []}, "cards": {"x": {"t": "a"}, "y": {"t": "b"}}}) == ["a", "b"]


def test_rows_may_be_html_inside_json():
    config = "format: json\nrows: {json: html, css: li}\nfields: {title: b}"
    assert titles(config, {"html": "<li><b>a</b><li><b>b</b>"}) == ["a", "b"]


def test_the_explanation_accounts_for_every_row():
    assert extraction(BY_NAME + "drop: is_ad", ROWS).explanation == [
        "6 rows matched, and 3 kept.",
        "1 left out: `drop` (`is_ad`).",
        "1 left out: the same key as a better row (if they are different things, set `key`).",
        "1 left out: no `title`.",
        "`heat` is missing from 1 of 3.",
    ]


@pytest.mark.parametrize(
    ("config", "body", "words"),
    [
        ("rows: li", "<title>Sign in</title>", "title is “Sign in”"),
        ("rows: li", "<div id=app></div><script src=a.js></script>", "render: auto"),
        ("rows: li", '{"a": 1}', "format: json"),
        ("rows: li", "<rss><channel/></rss>", "format: feed"),
        ("rows: li", "<li><b class=name>a</b>", "<li> that holds b.name"),
        ("format: json\nrows: list", {"data": {"items": [{"t": 1}]}}, "`data.items` (1)"),
        ("format: json\nrows: list", {"error": "bad key"}, "bad key"),
        ("format: json", [{"t": {"text": "a"}}], "`title` could not be read from"),
        ("format: csv", "Name,Count\na,1", "Name"),
    ],
)
def test_an_empty_result_says_what_is_there_instead(config, body, words):
    assert words in " ".join(extraction(f"{config}\nfields: {{title: t}}", body).explanation)


def test_a_runaway_regex_is_stopped(monkeypatch):
    monkeypatch.setattr(fields, "REGEX_SECONDS", 0.05)
    with pytest.raises(SourceError, match="took more than"):
        titles("rows: p\nfields: {title: {regex: '^(a|aa)+$'}}", f"<p>{'a' * 80}!")


def test_a_list_has_at_most_ten_thousand_rows():
    config, numbers = "format: json\nfields: {title: '@'}\n", list(range(10_001))
    with pytest.raises(SourceError, match=r"more than 10,000 rows\. Set `limit`"):
        titles(config, numbers)
    assert titles(config + "limit: 2\nsort: -title", numbers) == ["10000", "9999"]


def test_a_sites_fields_are_read_from_the_whole_page():
    site = parse_source(f"kind: site\nstart_urls: {URL}\nfields: {{title: //h1, heat: em, x: dl}}", "s")
    assert extract_fields(site.fields, Reply(url=URL, body=PAGE.encode()), site) == (
        {"title": "Board", "heat": 12000},
        {},
    )
