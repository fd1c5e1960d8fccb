import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.discovery import PAGES_TARGET, TARGET, judge
from benchmarks.discovery_pages import judge_pages
from hotspider.discovery import search
from hotspider.errors import Cause, SourceError
from tests.discovery.finding import find, titles_of
from tests.discovery.pieces import ASIDES, CHINESE, HEAT, PEOPLE, TITLES, dump, each, site
from tests.discovery.shapes import NO_LISTS, SHAPES


@pytest.mark.parametrize("shape", SHAPES)
def test_the_list_is_found_with_its_fields(shape):
    page, titles, fields = SHAPES[shape]
    finding = find(page)
    assert titles_of(finding) == titles, finding.keys
    second = finding.entries[1]
    if "url" in fields:
        assert second.url == "http://localhost/story/7038", finding.keys
    assert second.heat in ((HEAT[1], HEAT[1] * 10_000) if "heat" in fields else (None,)), finding.keys


@pytest.mark.parametrize("page", NO_LISTS)
def test_a_page_without_a_list_is_refused(page):
    assert find(NO_LISTS[page]) is None


def test_selectors_outlive_new_hashes():
    keys = find(SHAPES["hashed classes"][0]).keys
    assert not [
        part for part in ("x7Kq2", "3fGh1", "9f8g7h", "bdVaJa", "1dbjc4n", "Zz91x") if part in str(keys)
    ]


@pytest.mark.parametrize(
    ("shape", "example", "titles"),
    [("cards", "WHY sport matters", ASIDES), ("cards", PEOPLE[3], PEOPLE), ("json", PEOPLE[3], PEOPLE)],
)
def test_an_example_chooses_the_list_and_the_field(shape, example, titles):
    assert titles_of(find(SHAPES[shape][0], example))[: len(titles)] == titles


def test_an_example_that_is_nowhere_finds_nothing():
    assert find(SHAPES["cards"][0], "Not on this page") is None


def test_a_gbk_page_is_read_by_its_own_label_or_the_given_one():
    page = SHAPES["forum"][0]
    assert titles_of(find(f"<meta charset=gb2312>{page}".encode("gbk"))) == CHINESE
    assert titles_of(find(page.encode("gbk"), encoding="gbk")) == CHINESE


@pytest.mark.parametrize("shape", ["cards", "json", "xml", "csv"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_gives_the_same(shape, encoding):
    page = SHAPES[shape][0]
    assert find(page.replace("\r\n", "\n").replace("\n", "\r\n").encode(encoding)).keys == find(page).keys


def test_entries_are_known_by_title_if_their_links_hold_their_rank():
    page = site("<ul>" + each("<li><a href='/search?q={id}&place={rank}'>{title}</a>") + "</ul>")
    assert [entry.key for entry in find(page).entries] == TITLES


@pytest.mark.parametrize(
    ("text", "cause"),
    [(SHAPES["json"][0][:-9], "not valid JSON"), ("a,b\n1,2,3", "not HTML, XML or JSON.*CSV")],
    ids=["json", "csv"],
)
def test_malformed_data_is_named(text, cause):
    with pytest.raises(SourceError, match=cause):
        find(text)


def test_a_huge_response_is_refused():
    with pytest.raises(SourceError) as raised:
        find(b" " * (search.MAX_BYTES + 1))
    assert raised.value.cause is Cause.TOO_LARGE


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(TITLES),
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=3) | st.just("title"), inner)
    ),
)
MARKUP = st.sampled_from(
    [
        *TITLES[:4],
        "7",
        *["<li>", "<a>", "</a>", "<ul>", "<dd>", "<o:p>", "<td>", "<h2>", "<!--x-->", "<html>", "<p>"],
        "<a href=1>",
    ]
)


@settings(max_examples=150)
@given(JSON.map(dump) | st.lists(MARKUP, min_size=20, max_size=80).map("".join))
def test_any_response_gives_a_list_or_none(page):
    finding = find(page)
    assert finding is None or len(finding.entries) >= 3


def test_real_captures_meet_the_target(reference):
    results = list(judge(reference / "captures"))
    lists = [result.is_right for result in results if result.is_list]
    assert sum(lists) >= TARGET * len(lists) > 0
    assert all(result.is_right for result in results if not result.is_list)


def test_real_pages_meet_the_target(reference):
    faults = {outcome.file: outcome.fault for outcome in judge_pages(reference / "pages")}
    assert sum(not fault for fault in faults.values()) / len(faults) >= PAGES_TARGET, faults
