"""A list's page has the tree, and the links, that a browser gives it."""

from itertools import product

import pytest
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from hotspider.parsing.markup import parse_html
from tests.lists.support import entries, titles
from tests.parsing.site_pages import parse

LINKS = "rows: li\nfields: {title: a, url: 'a::attr(href)'}"
TAGS = """a abbr address b big blockquote br button center code dd dir div dl dt em embed fieldset font
    form h1 h6 hr i img input label legend li link listing menu meta ol option p pre s section
    select small source span strike strong svg table title tt u ul wbr x-card""".split()  # noqa: SIM905


def assert_standard(page):
    theirs = [node for node in LexborHTMLParser(page).root.traverse() if node.is_element_node][1:]
    ours = parse_html(page, adds_tbody=True).iterdescendants(etree.Element)
    assert [(one.getparent().tag, one.tag) for one in ours] == [
        (one.parent.tag.lower(), one.tag.lower()) for one in theirs
    ], page[:200]


def test_any_element_in_any_other_stands_where_the_standard_puts_it():
    for outer, inner in product(TAGS, repeat=2):
        assert_standard(f"<div><{outer}><{inner}>x</{inner}><q>y</q></{outer}></div>")


@pytest.mark.parametrize(
    "page",
    [
        "<html><head><div></div><base href=/sub/></head><body><li><a href=x>One</a>",
        "<body><li><a href=x>One</a></li><base href=/sub/>",
        "<head><noscript><img src=pixel></noscript><base target=_blank><base href=/sub/><base href=/no/>"
        "<li><a href=x>One</a>",
        "<p>Warning: headers sent</p><!doctype html><html><head><BASE HREF=/sub/><li><a href=x>One</a>",
        "<template><base href=/no/></template><base href=/sub/><li><a href=x>One</a>",
    ],
)
def test_the_first_base_counts_wherever_it_stands(page):
    assert [entry.url for entry in entries(LINKS, page)] == ["http://example.test/sub/x"]


@pytest.mark.parametrize(
    ("rows", "page"),
    [
        ("a.card", "<a class=card><table><tr><td>A</table></a><a class=card><table><tr><td>B</table></a>"),
        ("b", "<b><p>A</p></b><b><p>B</p></b>"),
        ("p > b", "<p><b>A<p>B"),
        ("picture > i", "<picture><source><i>A</i></picture><picture><source><source><i>B</i></picture>"),
        ("table > tr", "<table><form><tr><td>A<tr><td>B</form></table><table><tbody><tr><td>C</table>"),
        ("table > tbody > tr", "<table><tr><td>A<tr><td>B</table>"),
        ("tr", "<!-- more -->\n<tr><td>A</td></tr><tr><td>B</td></tr>"),
    ],
)
def test_rows(rows, page):
    assert titles(f"rows: {rows}\nfields: {{title: .}}", page) == ["A", "B"]


def test_scripts_and_attributes_are_as_they_were_sent():
    code = "<tbody><TBODY id=a><wbr><b><p>"
    root = parse_html(f"<script>{code}</script><b title='{code}'><p>x</p></b><table><tbody id=b></table>")
    assert (root.findtext(".//script"), root.find(".//b").get("title")) == (code, code)
    assert dict(root.find(".//tbody").attrib) == {"id": "b"}


@pytest.mark.parametrize(
    ("encoding", "query"),
    [("gbk", "%B2%E8"), ("big5", "%AF%F9"), ("shift_jis", "%92%83"), ("utf-8", "%E8%8C%B6")],
)
def test_a_query_is_in_the_encoding_of_its_page_and_a_key_in_utf8(encoding, query):
    page = f"<meta charset={encoding}><li><a href='/茶?q=茶&utm_source=x'>One</a>".encode(encoding)
    [entry] = entries(LINKS, page)
    assert entry.url == f"http://example.test/%E8%8C%B6?q={query}"
    assert entry.key == "http://example.test/%E8%8C%B6?q=%E8%8C%B6"
    found = parse(page, fields={"more": {"select": "a::attr(href)", "type": "url"}})
    assert found.extra["more"].endswith(f"/%E8%8C%B6?q={query}")


def test_the_part_that_a_site_compares_is_found_in_the_same_tree():
    found = parse("<p>Menu</p><b id=price><p>Tea is dear</p></b>", changes={"within": "#price"})
    assert found.compared_text == "Tea is dear"
