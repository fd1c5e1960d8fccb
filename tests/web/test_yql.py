import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from lxml import etree

from hotspider.demo.server import Answer
from hotspider.query.limits import MAX_DOCUMENT_NESTING
from hotspider.web.yql import MAX_FORM_BYTES
from tests.web.server import running_server

YAHOO = "{http://www.yahooapis.com/v1/base.rng}"
LINKS = "select * from html where url=@url and css=@css"
PAGE = (
    "<a href='/1'>One <b>bold</b> step</a><a href='/2'>二</a><p>text</p><i @click='x' 1a='\x0b'>&lt;/i></i>"
)


def test_no_rows_are_null_one_is_an_object_and_more_are_an_array(server, serve):
    url = serve({"/": PAGE}).url
    second = {"href": "/2", "content": "二"}
    assert server.query(LINKS, url=url, css="table")["results"] is None
    assert server.query(LINKS + " and href='/2'", url=url, css="a")["results"] == {"a": second}
    query = server.query(LINKS, url=url, css="a, p")
    assert query["results"] == {
        "a": [{"href": "/1", "b": "bold", "content": "One step"}, second],
        "p": "text",
    }
    assert (list(query), query["count"]) == (["count", "created", "lang", "results"], 3)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", query["created"])


def test_xml_is_the_default_and_keeps_the_markup(server, serve):
    url = serve({"/": PAGE}).url
    response = server.yql(LINKS, format=None, url=url, css="a, i", diagnostics="True")
    root = etree.fromstring(response.content)
    assert response.headers["content-type"] == "text/xml;charset=utf-8"
    assert "sandbox" in response.headers["content-security-policy"]
    assert (root.get(YAHOO + "count"), root.findtext("diagnostics/url")) == ("3", url + "/")
    assert b'<a href="/1">One <b>bold</b> step</a>' in response.content
    assert root.findtext("results/i") == "</i>"
    wrapped = server.yql(LINKS + " and href='/2'", format="xml", callback="app.show", url=url, css="a").text
    body = json.loads(wrapped.removeprefix("/**/app.show(").removesuffix(");"))
    assert (body["query"]["count"], body["results"]) == ("1", ['<a href="/2">二</a>'])


def test_stored_text_stays_text_in_xml_and_jsonp(server, project):
    title = "</title><script>]]>\u2028\x00"
    project.db.entries.insert_one({"title": title, "heat": float("nan"), "extra": {"<a b>": [1, 2], "": "x"}})
    statement = "select title, heat, extra from entries"
    entry = etree.fromstring(server.yql(statement, format="xml").content).find("results/entry")
    assert entry.findtext("title") == title.replace("\0", "\ufffd")
    assert [child.tag for child in entry.find("extra")] == ["_a_b_", "_a_b_", "_"]
    script = server.yql(statement, callback="f").text
    assert script.isascii()
    assert '"heat":null' in script
    assert json.loads(script[6:-2])["query"]["results"]["entry"]["title"] == title


def test_the_json_table_loses_its_types_unless_asked_not_to(server, serve):
    data = {"id": 7, "open": True, "tags": ["a"], "grid": [["x"]], "none": None}
    statement, url = "select * from json where url=@url", serve({"/": Answer.json(data)}).url
    lossy = {"id": "7", "open": "true", "tags": "a", "grid": {"json": "x"}, "none": None}
    assert server.query(statement, url=url)["results"] == {"json": lossy}
    assert server.query(statement, url=url, jsonCompat="new")["results"] == {"json": data}


def test_a_failed_fetch_is_explained_in_the_diagnostics(server, serve):
    query = server.query(LINKS, url=serve({"/robots.txt": "User-agent: *\nDisallow: /"}).url, css="a")
    assert (query["count"], query["results"]) == (0, None)
    assert "robots.txt" in query["diagnostics"]["url"]["error"]


def test_errors(server):
    response = server.yql("desc nothing.here")
    error = {"lang": "en-US", "description": "No definition found for Table nothing.here"}
    assert (response.status_code, response.json()) == (400, {"error": error})
    response = server.yql("select * <b", format="xml")
    assert response.status_code == 400
    assert (
        etree.fromstring(response.content).findtext("description").endswith("[line 1:9 missing FROM at '<']")
    )
    assert server.yql("desc nothing", callback="f").text.startswith('/**/f({"error":')
    assert "q is missing" in server.yql("").text
    assert "format=json" in server.yql("show tables", format="yaml").text
    assert "10,000" in server.yql("长" * 10_001).text
    for callback in ("alert(1)//", "a b", "<script>", "a\n", "1a", "a" * 129):
        response = server.yql("show tables", callback=callback)
        assert (response.status_code, response.text[:9]) == (400, '{"error":')


def test_a_statement_can_be_posted(server):
    form = {"q": "desc html", "format": "json"}
    assert requests.post(server.yql_url, form).json()["query"]["results"]["table"]["name"] == "html"
    assert "256 KB" in requests.post(server.yql_url, {"q": "x" * MAX_FORM_BYTES}).text


def test_a_hundred_callers_cost_the_site_one_request(server, serve):
    released = threading.Event()
    site = serve({"/": lambda hit: released.wait(20) and PAGE})
    with ThreadPoolExecutor(50) as callers:
        queries = callers.map(lambda n: server.query(LINKS, url=site.url, css="ab"[n % 2]), range(100))
        assert server.query("show tables")["count"] == 13
        released.set()
        assert [query["count"] for query in queries] == [2, 1] * 50
    assert [hit.target for hit in site.hits] == ["/robots.txt", "/"]


def test_database_trouble_is_a_503_without_the_password(project, no_delay, serve):
    closed = serve()
    closed.close()
    uri = f"mongodb://me:hunter2@{closed.url[7:]}/?serverSelectionTimeoutMS=50"
    with running_server(project.options.model_copy(update={"mongo_uri": uri}), allow_private=True) as server:
        response = server.yql("select * from entries")
        assert server.query(LINKS, url=serve({"/": PAGE}).url, css="a")["count"] == 2
    assert response.status_code == 503
    assert "is not available" in response.json()["error"]["description"]
    assert "hunter2" not in response.text


def shape(value):
    """The names and types in it, without the values."""
    if isinstance(value, dict):
        return {name: shape(inner) for name, inner in value.items()}
    return type(value)


@pytest.mark.parametrize(
    ("file", "body", "statement"),
    [
        ("csv-one-row", "a,b", "select * from csv where url=@url"),
        ("empty", "a,b", "select * from csv where url=@url and col0='c'"),
        (
            "json-table",
            '{"items": [["a"]], "id": 1, "service": "b", "title": "c"}',
            "select * from json where url=@url",
        ),
        ("error-syntax", "", "undefined"),
    ],
)
def test_the_envelope_has_the_shape_of_yahoos_recordings(reference, server, serve, file, body, statement):
    recorded = json.loads((reference / "yql" / f"{file}.json").read_text())
    diagnostics = "diagnostics" in recorded.get("query", {})
    assert shape(server.yql(statement, url=serve({"/": body}).url, diagnostics=diagnostics).json()) == shape(
        recorded
    )


def test_the_deepest_row_allowed_fits_every_format(server, serve):
    def nested(depth):
        return serve({"/": "<main>" + "<div>a</div><div>" * depth + "x"}).url

    deepest = nested(MAX_DOCUMENT_NESTING)
    assert server.query(LINKS, url=deepest, css="main")["count"] == 1
    response = server.yql(LINKS.replace("*", "div"), url=deepest, css="main", format="xml")
    assert len(etree.fromstring(response.content).findall(".//div")) == 2 * MAX_DOCUMENT_NESTING
    query = server.query(LINKS, url=nested(MAX_DOCUMENT_NESTING + 1), css="main")
    assert query["diagnostics"]["url"]["cause"] == "too_large"
