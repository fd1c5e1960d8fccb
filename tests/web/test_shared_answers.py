"""On a busy server, those who ask the same thing share an answer. An idle one makes each anew."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hotspider.web import shared_answers
from tests.lists.crawls import configure, hot_list
from tests.web.server import running_server

TOKEN = "correct-horse-battery"
BOARD = "/api/v1/boards/news"


@pytest.fixture
def site(serve):
    return serve({})


@pytest.fixture
def publish(project, site):
    configure(project, "news", site.url)

    def publish(title):
        site.routes["/"] = hot_list(title)
        project.crawl_here()

    publish("First")
    return publish


@pytest.fixture
def busy(monkeypatch):
    monkeypatch.setattr(shared_answers, "BUSY_FROM", 0)
    monkeypatch.setattr(shared_answers, "MAX_AGE", 600)


def test_a_lone_visitor_gets_the_latest(server, publish):
    assert "First" in server.get(BOARD).text
    publish("Second")
    answer = server.get(BOARD)
    assert "Second" in answer.text and "Age" not in answer.headers


def test_a_busy_server_shares_one_answer_until_another_process_replaces_it(server, publish, busy):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: server.get(BOARD), range(8)))
    assert len({answer.text for answer in answers}) == 1
    assert sum("Age" not in answer.headers for answer in answers) == 1
    publish("Second")
    assert "Second" in server.get(BOARD).text
    assert "Age" not in server.get(BOARD, {"Cache-Control": "no-cache"}).headers


@pytest.mark.parametrize("path", ["/", "/boards", "/api/v1/events", "/api/v1/threads", "/feeds/events.atom"])
def test_no_shared_answer_outlives_a_crawl(server, publish, busy, path):
    for title in ("Harbour reopens", "Bakery wins"):
        assert title not in server.get(path).text
        publish(title)
        assert title in server.get(path).text


def test_a_visit_to_another_list_leaves_a_lists_answer(server, project, publish, busy):
    def visit(name):
        project.db.sources.update_one({"_id": name}, {"$set": {"name": name, "failures": 1}}, upsert=True)

    server.get("/api/v1/events")  # nothing is left to group
    server.get(BOARD)
    visit("other")
    assert "Age" in server.get(BOARD).headers
    visit("news")
    assert "Age" not in server.get(BOARD).headers


def test_a_failed_visit_shows_at_once(server, project, publish, site, busy):
    before = server.get("/boards").text
    site.routes["/"] = "<p>Nothing here"
    project.crawl_here()
    assert "failing" not in before.lower() and "failing" in server.get("/boards").text.lower()


@pytest.mark.parametrize("table", ["news", "html where url='{url}/'", "events"])
def test_a_query_is_not_answered_from_before_a_crawl(project, publish, site, table):
    statement = f"select * from {table.format(url=site.url)}"
    with running_server(project.options, allow_private=True) as server:
        assert "First" in server.get("/v1/public/yql", q=statement).text
        publish("Second")
        assert "Second" in server.get("/v1/public/yql", q=statement).text
        hits = len(site.hits)
        assert "Second" in server.get("/v1/public/yql", q=statement).text and len(site.hits) == hits


def test_health_and_errors_are_never_shared(server, publish, busy):
    for path in ("/api/v1/status", "/sources", "/metrics", "/api/v1/boards/absent"):
        assert all("Age" not in server.get(path).headers for _ in range(2))


def test_an_answer_goes_only_to_those_who_would_get_the_same(project, publish, busy):
    with running_server(project.options.model_copy(update={"token": TOKEN})) as server:
        english = {"Authorization": f"Bearer {TOKEN}"}
        assert 'lang="en' in server.get("/boards", english).text
        assert 'lang="zh' in server.get("/boards", english | {"Accept-Language": "zh"}).text
        assert "Set-Cookie" in server.get(BOARD, token=TOKEN).headers
        assert server.get(BOARD).status_code == 401
