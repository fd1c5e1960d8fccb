"""JSON, XML, CSV and HTML as sites serve them, and their limits."""

import pytest

from hotspider.errors import Cause, SourceError
from tests.lists.support import entries, titles

HTML = "rows: li\nfields: {title: .}\n"
JSON = "format: json\nrows: list\nfields: {title: t}\n"
XML = "format: xml\nrows: row\nfields: {title: .}\n"
CSV = "format: csv\nfields: {title: 名称, heat: n}\n"
DATA = '{"list": [{"t": "a; (b) ]}"}]}'
LAUGHS = '<!DOCTYPE r [<!ENTITY e0 "haha">' + "".join(
    f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)
)


@pytest.mark.parametrize("encoding", ["gbk", "gb2312"])
@pytest.mark.parametrize("content_type", ["text/html", "text/html; charset=utf-8"])
def test_a_forced_encoding_beats_a_missing_or_wrong_charset(encoding, content_type):
    body = "<li>今日热点新闻排行榜<li>朱镕基".encode("gbk")
    found = titles(f"{HTML}encoding: {encoding}", body, headers={"content-type": content_type})
    assert found == ["今日热点新闻排行榜", "朱镕基"]


def test_a_rendered_page_is_utf8_whatever_the_config_says():
    assert titles(f"{HTML}encoding: gbk", "<meta charset=gbk><li>热点", rendered=True) == ["热点"]


def test_a_meta_tag_quoted_in_json_is_not_its_charset():
    body = {"x": "<meta charset=gbk>", "list": [{"t": "热点"}]}
    assert titles(JSON, body, headers={"content-type": "application/json"}) == ["热点"]


@pytest.mark.parametrize(
    "body",
    [
        "\ufeff" + DATA,
        DATA.encode("utf-16"),
        f"jQuery_1.cb({DATA});",
        f"/**/ typeof cb === 'function' && cb({DATA});",
        f"try{{cb({DATA});}}catch(e){{}}",
        f"({DATA})",
        f"var data = {DATA};\nvar more = [1];",
        f'window["data"]={DATA}',
        f")]}}',\n{DATA}",
        f"while(1);{DATA}",
        "var data = {list: [{t: 'a; (b) ]}', u: undefined,}]};",
    ],
)
def test_json_in_a_wrapper(body):
    assert titles(JSON, body) == ["a; (b) ]}"]


@pytest.mark.parametrize(
    ("embedded", "page"),
    [
        ("'script#state'", f"<script>[1]</script><script id=state>{DATA}</script>"),
        ("'div::attr(data-state)'", f"<div data-state='{DATA}'></div>"),
        ("{regex: '<!--s-data:(.*?)-->'}", f"<div><!--s-data:{DATA}--></div>"),
        ("{regex: 'STATE ='}", f"<script>a = [1]; window.STATE = {DATA}; b = {{}}</script>"),
        ("[nothing, {css: script, regex: STATE=}]", f"<script>a()</script><script>STATE={DATA}</script>"),
        ("{regex: 'STATE ='}", f"<script>STATE = JSON.parse('{DATA}')</script>"),
        ("{regex: 'STATE ='}", '<script>STATE = JSON.parse("{}")</script>'.format(DATA.replace('"', '\\"'))),
    ],
)
def test_json_inside_a_page(embedded, page):
    assert titles(f"{JSON}embedded: {embedded}", page) == ["a; (b) ]}"]


def test_xml_names_are_spelt_as_in_the_document_or_in_namespaces():
    body = """\n<?xml version="1.0"?><r xmlns="urn:r" xmlns:x="urn:x" xmlns:y="urn:y">
        <Row x:id="7"><Name>a</Name><x:n>5</x:n><y:v>v</y:v><z:u>/u</z:u></Row></r>"""
    config = """
        format: xml
        namespaces: {mine: "urn:y"}
        rows: /r/Row
        fields: {title: "Name:first-child", heat: "x:n", id: "@x:id", v: "./mine:v", url: z|u}
    """
    [entry] = entries(config, body)
    assert (entry.title, entry.heat, entry.id, entry.extra) == ("a", 5, "7", {"v": "v"})
    assert entry.url == "http://example.test/u"


def test_mistakes_in_xml_lose_no_text():
    body = """<!DOCTYPE r [<!ENTITY own "mine">]><r><row>AT&T &eacute;&nbsp;&own; &amp; a < b\x0b &odd;</row>
        <row><![CDATA[a &nbsp; <b>]]></row></r>"""
    assert titles(XML, body) == ["AT&T é mine & a < b &odd;", "a &nbsp; <b>"]


def test_xml_reads_no_external_entity(tmp_path):
    (tmp_path / "private").write_text("private")
    body = f'<!DOCTYPE r [<!ENTITY e SYSTEM "file://{tmp_path}/private">]><r><row>a&e;</row></r>'
    assert titles(XML, body) == ["a"]


@pytest.mark.parametrize(
    "body",
    [
        '名称,n\n"甲, 乙","1,200"\n',
        '\ufeff\r\n名称 , n\r\n\r\n"甲, 乙", 1200\r\n,\r\n',
        "名称;n\r甲, 乙;1200;\r",
        "本周排行\n\n名称;n\n甲, 乙;1200",
        "sep=|\n名称|N\n甲, 乙|1200",
        '名称\tn\tn\n"甲,\n乙"\t1200\t5'.encode("utf-16"),
    ],
)
def test_csv_as_spreadsheets_save_it(body):
    assert [(entry.title, entry.heat) for entry in entries(CSV, body)] == [("甲, 乙", 1200)]


@pytest.mark.parametrize(
    ("config", "body", "cause", "words"),
    [
        (JSON, DATA[:-2], Cause.UNREADABLE, "not valid JSON"),
        (JSON, f"cb({DATA[:-2]}", Cause.UNREADABLE, "not valid JSON"),
        (JSON, f"{DATA}\n{DATA}", Cause.UNREADABLE, "Extra data"),
        (JSON, "", Cause.UNREADABLE, "empty"),
        (JSON, f"<html><script>a = {DATA}</script>", Cause.UNREADABLE, "sent a page"),
        (JSON + "embedded: script", "<p>", Cause.UNREADABLE, "found nothing"),
        (JSON, "[" * 200_000, Cause.TOO_LARGE, "nested too deeply"),
        (XML, "<r><row>a</row><row>b", Cause.UNREADABLE, "cut short"),
        (XML, "Forbidden", Cause.UNREADABLE, "not XML"),
        (XML, "<row>" * 300 + "</row>" * 300, Cause.TOO_LARGE, "nested too deeply"),
        (XML, LAUGHS + "]><r><row>&e9;</row></r>", Cause.TOO_LARGE, "expands too much"),
        (XML, f"<r>{'&' * 200_001}</r>", Cause.TOO_LARGE, "stray"),
        (CSV, "名称\n" + "a" * 131_073, Cause.UNREADABLE, "field limit"),
        (HTML, "<div>" * 3000 + "<li>a", Cause.TOO_LARGE, "nested too deeply"),
        (CSV, "名称,n\n甲, 乙,1200", Cause.UNREADABLE, "Row 2 of the CSV has 3 cells"),
        (CSV, '名称,n\n"甲,1\n乙,2', Cause.UNREADABLE, "not valid at line"),
        (CSV, "<!DOCTYPE html><p>Sign in", Cause.UNREADABLE, "sent a page"),
        ("rows: li::text\nfields: {title: .}", "<li>a", Cause.CONFIG, "must select elements"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_cannot_be_read_is_refused_with_the_cause(config, body, cause, words):
    with pytest.raises(SourceError, match=words) as raised:
        titles(config, body)
    assert raised.value.cause == cause
