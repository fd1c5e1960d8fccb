"""The requests of a visit, through the real downloader."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import open_fetcher
from hotspider.fetching.runtime import run
from hotspider.lists.reading import ReadingError, read_list
from tests.lists.support import source_of

ITEMS = "rows: li\nfields: {title: ., url: 'a::attr(href)'}\n"
SECRET = "headers: {X-Key: '{{ env.HOT_KEY }}'}\n"
SHELL = "<ul id=list></ul><script>list.innerHTML = '<' + 'li>a'</script>"


@pytest.fixture
def read(project, monkeypatch):
    monkeypatch.setenv("HOT_KEY", "hunter/2")

    async def visit(source, keywords):
        async with open_fetcher(project.options) as fetcher:
            return await read_list(source, fetcher, **keywords)

    return lambda url, config, **keywords: run(visit(source_of(config, url), keywords))


def titles(reading):
    return "".join(entry.title for entry in reading.entries)


@pytest.mark.parametrize(
    ("keys", "content_type", "body"),
    [
        ("json: {n: 1, q: '{{ q }}'}", "application/json", '{"n": 1, "q": "热 \\"&"}'),
        ("form: {q: '{{ q }}'}", "application/x-www-form-urlencoded", "q=%E7%83%AD+%22%26"),
        ("body: 'q {{ q }}'\nheaders: {content-type: text/plain}", "text/plain", 'q 热 "&'),
    ],
)
def test_bodies_and_queries(serve, read, keys, content_type, body):
    site = serve({"/": "<li>a"})
    read(f"{site.url}/?x=%2B", f"{ITEMS}params: {{q: '热 \"&'}}\nquery: {{q: '{{{{ q }}}}'}}\n{keys}")
    hit = site.hits[-1]
    assert (hit.method, hit.target) == ("POST", "/?x=%2B&q=%E7%83%AD%20%22%26")
    assert (hit.headers["content-type"], hit.body.decode()) == (content_type, body)


def test_the_next_link_of_an_undeclared_gbk_page_has_a_gbk_query(serve, read):
    first = "<link href=/?q=热点><li>今天的热点新闻，都在这个页面上".encode("gbk")
    site = serve({"/": Answer(first, type="text/html"), "/?q=%C8%C8%B5%E3": "<li>b"})
    reading = read(site.url, ITEMS + "paging: {next: 'link::attr(href)'}")
    assert titles(reading) == "今天的热点新闻，都在这个页面上b"


def test_a_warm_ups_cookies_carry_over(serve, read):
    site = serve(
        {"/hello": Answer(headers={"Set-Cookie": "v=1"}), "/": lambda hit: f"<li>{hit.headers['cookie']}"}
    )
    assert titles(read(site.url, f"{ITEMS}warm_up: {site.url}/hello")) == "v=1"


@pytest.mark.parametrize(
    ("keys", "targets", "expected"),
    [
        ("paging: {param: p}", ["/?p=1", "/?p=2", "/?p=3"], "abc"),
        ("paging: {param: p, max_pages: 1}", ["/?p=1"], "ab"),
        ("paging: {param: p}\nlimit: 2", ["/?p=1"], "ab"),
        ("paging: {start: 2, step: 7}\nquery: {p: '{{ page }}'}", ["/?p=2", "/?p=9"], "bc"),
        ("paging: {next: 'link::attr(href)'}", ["/", "/?p=2"], "abc"),
        ("paging: {next: 'link::attr(id)', param: p}", ["/", "/?p=2"], "abc"),
    ],
)
def test_paging(serve, read, keys, targets, expected):
    last = "<li>b<li>c"
    site = serve(
        {"/": "<link href=?p=2 id=2><li>a<li>b", "/?p=2": last, "/?p=3": last, "/?p=9": Answer(status=404)}
    )
    assert titles(read(site.url + "/", ITEMS + keys)) == expected
    assert site.targets() == targets


def test_follow_ups_run_together_and_keep_their_order(serve, read):
    third_asked = threading.Event()

    def item(hit):
        if hit.path == "/1":
            assert third_asked.wait(30)
        elif hit.path == "/3":
            third_asked.set()
        return Answer.json({"t": hit.path, "dead": hit.path == "/2"})

    site = serve({"/": Answer.json([1, 2, 3, 4, 5]), "/4": Answer(status=404), "*": item, "/robots.txt": ""})
    config = """
        format: json
        concurrency: 4
        fields: {id: "@"}
        limit: 4
        follow: {url: "/{{ id }}", format: json, fields: {title: t, dead: dead}}
        drop: {field: dead}
    """
    reading = read(site.url, config)
    assert [(entry.rank, entry.title) for entry in reading.entries] == [(1, "/1"), (2, "/3")]
    assert "1 of 4 follow-ups failed" in reading.warnings[0].message
    assert reading.explanation[-1:] == [str(reading.warnings[0])]
    assert "/5" not in site.targets()


def test_follow_ups_are_limited(serve, read):
    site = serve({"/": "".join(f"<li><a href=/{n}>{n}</a>" for n in range(501))})
    with pytest.raises(SourceError, match="the most is 500"):
        read(site.url, ITEMS + "follow: {fields: {heat: b}}")
    assert site.targets() == ["/"]


def test_headers_and_the_robots_exception_stay_with_the_sources_host(serve, read):
    other = serve({"/robots.txt": "User-agent: *\nDisallow: /private", "*": "<b>1</b>"})
    links = ["/own", f"{other.url}/theirs", f"{other.url}/private"]
    page = f"<link href={other.url}/next>" + "".join(f"<li><a href={url}>x</a>" for url in links)
    site = serve({"/": page, "/own": "<b>2</b>"})
    keys = "paging: {next: 'link::attr(href)'}\nfollow: {fields: {heat: b}}\nrobots: {ignore: mine}"
    assert [entry.heat for entry in read(site.url, ITEMS + SECRET + keys).entries] == [2, 1, None]
    assert [hit.headers["x-key"] for hit in site.hits if hit.path != "/robots.txt"] == ["hunter/2"] * 2
    assert other.targets() == ["/next", "/theirs"]
    assert not any("x-key" in hit.headers for hit in other.hits)


def test_secrets_reach_no_entry_error_or_kept_reply(serve, read):
    site = serve(
        {"/": lambda hit: f"<title>{hit.query['k']}</title><li><a href='{hit.target}'>{hit.query['k']}</a>"}
    )
    url = site.url + "/?k={{ env.HOT_KEY }}"
    assert "hunter" not in repr(read(url, ITEMS))
    with pytest.raises(ReadingError) as raised:
        read(url, ITEMS.replace("rows: li", "rows: tr"))
    assert "***" in str(raised.value)
    assert "hunter" not in f"{raised.value} {raised.value.reply}"


@pytest.mark.parametrize(
    ("url", "keys"),
    [
        ("{{ base | raw }}/", ""),
        ("SITE/", "warm_up: '{{ base | raw }}/'"),
        ("SITE/", "follow: {url: '{{ base | raw }}/x', fields: {heat: b}}"),
        ("SITE/", "  url: {template: '{{ base | raw }}/x'}\nfollow: {fields: {heat: b}}"),
    ],
)
def test_a_querys_params_cannot_change_the_host(serve, read, url, keys):
    site, other = serve({"*": "<li>a"}), serve()
    config = f"params: {{base: '{site.url}'}}\nrows: li\nfields:\n  title: .\n{keys}"
    url = url.replace("SITE", site.url)
    assert titles(read(url, config, params={"base": f"{site.url}/inner"})) == "a"
    with pytest.raises(SourceError, match="may not change which host"):
        read(url, config, params={"base": other.url})
    assert not other.hits


def test_params_are_data_and_all_must_be_known(serve, read):
    site = serve({"/": "<li>a"})
    url, config = site.url + "/?q={{ q }}", ITEMS + "params: {q: null}"
    read(url, config, params={"q": "{{ env.HOT_KEY }}"})
    assert site.hits[-1].query == {"q": "{{ env.HOT_KEY }}"}
    with pytest.raises(SourceError, match="needs a value for `q`"):
        read(url, config)
    with pytest.raises(SourceError, match="no param `qq`"):
        read(url, config, params={"qq": "1"})


def test_only_a_single_get_is_conditional(serve, read):
    site = serve(
        {
            "/": lambda hit: Answer(
                "<li>a", 304 if "if-none-match" in hit.headers else 200, headers={"ETag": '"1"'}
            )
        }
    )
    validators = read(site.url, ITEMS).validators
    assert read(site.url, ITEMS, validators=validators).not_modified
    for keys in ("paging: {param: p}", "form: {a: 1}", "query: {day: '{{ now | date }}'}"):
        assert titles(read(site.url, ITEMS + keys, validators=validators)) == "a"


@pytest.mark.parametrize(
    ("answer", "cause", "words"),
    [
        (Answer("<title>Verify</title>"), Cause.TOO_FEW_ROWS, "“Verify”.*hotspider repair hot"),
        (Answer("<li>a", 404), Cause.HTTP, "404 Not Found.*check `url`"),
    ],
)
def test_a_failure_keeps_its_response(serve, read, answer, cause, words):
    with pytest.raises(ReadingError, match=words) as raised:
        read(serve({"/": answer}).url, ITEMS)
    assert (raised.value.cause, raised.value.reply.body) == (cause, answer.body.encode())


@pytest.mark.parametrize(
    ("answer", "remembered", "requests", "needs_browser"),
    [
        (Answer("<li>a"), False, 1, False),
        (Answer(SHELL), False, 2, True),
        (Answer(SHELL), True, 1, True),
    ],
)
def test_auto_uses_the_browser_only_when_needed(serve, read, answer, remembered, requests, needs_browser):
    site = serve({"/": answer})
    reading = read(site.url, ITEMS + "render: auto", needs_browser=remembered)
    assert (titles(reading), site.targets().count("/"), reading.needs_browser) == (
        "a",
        requests,
        needs_browser,
    )


def test_auto_passes_a_page_that_sets_a_cookie_by_script(serve, read):
    wall = Answer("<script>document.cookie = 'ok=1'; location.reload()</script>", 412)
    site = serve({"/": lambda hit: "<li>a" if "cookie" in hit.headers else wall})
    assert titles(read(site.url, ITEMS + "render: auto")) == "a"


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        ({"/": Answer(SHELL, 429, headers={"Retry-After": "3600"})}, Cause.RATE_LIMITED),
        ({"/": Answer(SHELL, 404)}, Cause.HTTP),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, Cause.ROBOTS),
    ],
)
def test_auto_never_answers_a_refusal_with_the_browser(serve, read, routes, cause):
    site = serve(routes)
    with pytest.raises(SourceError) as raised:
        read(site.url, ITEMS + "render: auto")
    assert raised.value.cause == cause
    assert len(site.targets()) <= 1


def sign(call):
    return replace(call, url=f"{call.url}?sign={len(call.url)}")


def resolve_references(reply):
    data = json.loads(reply.body)
    return (data[key] for key in data["order"])


def test_python_functions_change_the_request_and_give_the_rows(serve, read):
    site = serve(
        {"/": Answer.json({"order": ["y", "x"], "x": {"title": "a"}, "y": {"title": "b", "heat": "1k"}})}
    )
    config = f"python: {{request: '{__name__}:sign', rows: '{__name__}:resolve_references'}}"
    assert [(entry.title, entry.heat) for entry in read(site.url + "/", config).entries] == [
        ("b", 1000),
        ("a", None),
    ]
    assert "sign" in site.hits[-1].query
    site.routes["/"] = "{}"
    with pytest.raises(ReadingError, match="resolve_references failed: KeyError"):
        read(site.url + "/", config)


def test_a_changed_request_is_still_under_the_address_guard(serve, read):
    site = serve({"/": "a page"})
    with pytest.raises(SourceError) as refusal:
        read(site.url, f"format: feed\npython: {{request: '{__name__}:sign'}}", public_only=True)
    assert (refusal.value.cause, site.targets()) == (Cause.ADDRESS, [])


parsing_began, other_source_read = threading.Event(), threading.Event()


def parse_slowly(reply):
    parsing_began.set()
    assert other_source_read.wait(30)
    return [{"title": "slow"}]


def test_slow_parsing_stalls_no_other_source(serve, read):
    site = serve({"/": "<li>a"})
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(read, site.url, f"python: {{rows: '{__name__}:parse_slowly'}}")
        assert parsing_began.wait(30)
        assert titles(read(site.url, ITEMS)) == "a"
        other_source_read.set()
        assert titles(slow.result()) == "slow"
