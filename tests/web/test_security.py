import pytest

from hotspider.demo.server import LocalSite
from hotspider.errors import UsageError
from hotspider.fetching import runtime
from hotspider.query.engine import open_engine
from hotspider.query.limits import HTTP_LIMITS
from hotspider.web.server import check_exposure
from tests.query.engine import entered
from tests.web.server import CROSS_SITE, running_server

TOKEN = "correct-horse-battery"
BODY = "select * from html where url=@url"


@pytest.fixture
def locked(project):
    with running_server(project.options.model_copy(update={"token": TOKEN})) as server:
        yield server


def test_any_address_but_loopback_needs_a_token():
    for host in ("127.0.0.1", "127.0.0.9", "::1", "localhost"):
        check_exposure(host, None)
    for host in ("0.0.0.0", "::", "", "192.0.2.1", "localhost.invalid"):
        check_exposure(host, TOKEN)
        for token in (None, "short"):
            with pytest.raises(UsageError, match="HOTSPIDER_TOKEN"):
                check_exposure(host, token)


def test_the_host_header_is_checked_on_every_route(server):
    for host in ("localhost:8000", "127.0.0.1", "[::1]:80"):
        assert server.yql("show tables", {"Host": host}).status_code == 200
    for host in ("other.invalid", "127.0.0.1.other.invalid:80", "localhost.other.invalid", "localhost:1@x"):
        for path in ("/v1/public/yql", "/openapi.json", "/nothing"):
            assert server.get(path, {"Host": host}).status_code in (400, 403)


def test_a_reverse_proxy_opens_the_server_only_to_those_with_its_token(server, locked):
    for header in ({"X-Forwarded-For": "127.0.0.9"}, {"Forwarded": "for=127.0.0.9"}):
        refused = server.get("/openapi.json", header)
        assert refused.status_code == 403 and "HOTSPIDER_TOKEN" in refused.text
        assert locked.get("/openapi.json", header, token=TOKEN).status_code == 200


def test_a_cross_site_request_is_refused_and_fetches_nothing(server, serve):
    site = serve({"/": "x"})
    for headers in CROSS_SITE:
        response = server.yql(BODY, headers, url=site.url, callback="f", token="")
        assert response.status_code == 403
        assert "another site" in response.json()["error"]["description"]
    assert site.hits == []
    for headers in ({"Sec-Fetch-Site": "none"}, {"Origin": server.url}, {"Referer": server.url + "/a"}):
        assert server.yql("show tables", headers).status_code == 200


def test_every_answer_has_the_protective_headers(server):
    for response in (server.get("/openapi.json"), server.get("/nothing"), server.get("/", CROSS_SITE[0])):
        assert "script-src 'self';" in response.headers["content-security-policy"]
        assert response.headers["x-content-type-options"] == "nosniff"
        assert response.headers["cross-origin-resource-policy"] == "same-origin"
        assert "access-control-allow-origin" not in response.headers


def test_the_token_lets_in_any_host_and_site(locked):
    for wrong in (None, "wrong", "马"):
        assert locked.get("/openapi.json", token=wrong).status_code == 401
    foreign = {"Host": "spider.invalid", **CROSS_SITE[0]}
    assert locked.yql("show tables", {**foreign, "Authorization": f"Bearer {TOKEN}"}).status_code == 200
    response = locked.yql("show tables", foreign, token=TOKEN, callback="f")
    assert response.text.startswith('/**/f({"query"')
    assert response.headers["access-control-allow-origin"] == "*"
    assert "No value" in locked.yql("select * from html where url=@token", token=TOKEN).text


def test_the_token_earns_a_cookie_that_other_sites_cannot_use(locked):
    response = locked.get("/openapi.json", {"Sec-Fetch-Site": "none"}, token=TOKEN, a="1")
    assert (response.status_code, response.headers["location"]) == (303, locked.url + "/openapi.json?a=1")
    cookie, _, attributes = response.headers["set-cookie"].partition(";")
    assert "HttpOnly; SameSite=Strict" in attributes
    assert TOKEN not in cookie
    assert locked.yql("show tables", {"Cookie": cookie}).status_code == 200
    assert locked.yql("show tables", {"Cookie": cookie + "0"}).status_code == 401
    for headers in CROSS_SITE:
        assert locked.yql("show tables", {"Cookie": cookie, **headers}).status_code == 403


def test_a_query_over_http_reaches_no_loopback_address(project, no_delay):
    site = LocalSite({"*": "<p>private"})
    project.write("inner", f"url: {site.url}/\nrows: p\nfields: {{title: .}}")
    by_name = site.url.replace("127.0.0.1", "localhost")
    with running_server(project.options) as server:
        for statement, url in [
            (BODY, site.url),
            (BODY, by_name),
            (BODY + " and render=true", site.url),
            (BODY + " and render=true", by_name),
            ("select * from inner", None),
        ]:
            query = server.query(statement, url=url)
            assert (query["results"], query["diagnostics"]["url"]["cause"]) == (None, "address"), statement
    site.close()
    assert site.hits == []


def test_an_unguarded_fetch_never_answers_a_guarded_query(project, no_delay, serve):
    site = serve({"/": "<p>private"})
    project.write("inner", f"url: {site.url}/\ndelay: 0\nrows: p\nfields: {{title: .}}")
    with entered(open_engine(project.options)) as engine:
        for statement in (BODY, "select * from inner", BODY + " and render=true"):
            assert runtime.run(engine.run(statement, {"url": site.url}, HTTP_LIMITS)).rows
            hits = len(site.hits)
            guarded = runtime.run(engine.run(statement, {"url": site.url}, HTTP_LIMITS, public_only=True))
            assert (guarded.rows, guarded.fetches[0].error.cause, len(site.hits)) == ([], "address", hits)
