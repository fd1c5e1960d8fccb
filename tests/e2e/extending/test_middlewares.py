"""A user's middlewares, signals and commands see a list or a site as they would any spider."""

import pytest

from hotspider.demo.server import Answer
from tests.e2e.extending.sources import TITLES, OneList, OneSite
from tests.lists.crawls import hot_list


def spider_output(source, *lines):
    body = "async def process_spider_output(self, response, result):\n    async for one in result:\n"
    source.install("SPIDER_MIDDLEWARES", body + "".join(f"        {line}\n" for line in lines))


def test_a_downloader_middleware_reads_and_changes_the_text(source):
    source.install(
        "DOWNLOADER_MIDDLEWARES",
        """
        def process_response(self, request, response):
            if response.status != 200:
                return response
            note(type(response).__name__)
            return response.replace(body=response.text.replace("Two", "Deux"))
        """,
    )
    source.crawl()
    assert source.titles() == ["Deux", "One", "Three"]
    assert set(source.notes()) == {"JsonResponse" if source.name == "a" else "HtmlResponse"}


def test_a_downloader_middleware_can_answer_by_itself(source):
    source.install(
        "DOWNLOADER_MIDDLEWARES",
        """
        def process_request(self, request):
            if request.url.endswith("/"):
                is_list = self.crawler.spider.name == "a"
                body = '[{"title": "Own"}]' if is_list else "<title>Own</title>"
                headers = {"Content-Type": "application/json" if is_list else "text/html"}
                return scrapy.http.TextResponse(request.url, body=body.encode(), headers=headers)

        @classmethod
        def from_crawler(cls, crawler):
            cls.crawler = crawler
            return cls()
        """,
    )
    source.crawl()
    assert (source.titles(), source.site.targets()) == (["Own"], [])


def test_a_spider_middleware_changes_and_drops_items(source):
    spider_output(
        source, "if one.title != 'Two':", "    yield dataclasses.replace(one, title=one.title.upper())"
    )
    source.crawl()
    assert source.titles() == ["ONE", "THREE"]


def test_items_of_another_shape_go_to_the_export_only(source):
    spider_output(source, "yield one", "yield {'seen': response.url}")
    assert sum("seen" in one for one in source.exported()) == 3
    assert source.titles() == sorted(TITLES)


@pytest.mark.parametrize(("pipeline", "status"), [("return item", 0), ("return {'name': 'lost'}", 1)])
def test_a_spider_middleware_may_both_filter_and_add_items(source, pipeline, status):
    source.install(
        "SPIDER_MIDDLEWARES",
        f"""
        async def process_spider_output(self, response, result):
            async for one in result:
                yield {{"seen": response.url}}
                if one.title != "Two":
                    yield one

        def process_item(self, item):
            if isinstance(item, dict) and {status}:
                raise DropItem("these do not make up for what is lost")
            {pipeline}
        """,
    )
    source.crawl("-s", 'ITEM_PIPELINES={"mine.Mine": 1}', status=status)
    assert source.titles() == ([] if status else ["One", "Three"])


def test_a_spider_middleware_that_renames_the_title_fails_the_crawl(source):
    spider_output(source, "yield {'name': one.title.upper()}")
    source.crawl(status=1)
    assert "a dict with no `title`" in source.state()["message"]


@pytest.mark.parametrize("callback", ["self.other", "None"])
def test_a_request_from_a_spider_middleware_is_fetched(source, callback):
    source.site.routes["/other"] = "<title>Other</title>"
    source.install(
        "SPIDER_MIDDLEWARES",
        f"""
        async def process_spider_output(self, response, result):
            yield response.follow("/other", callback={callback})
            async for one in result:
                await asyncio.sleep(0.1)
                yield one

        def other(self, response):
            note(response.css("title::text").get())
            yield {{"title": "From elsewhere"}}
        """,
    )
    source.crawl()
    assert source.site.targets().count("/other") == 1
    is_ours = callback == "None"
    assert source.notes() == ([] if is_ours else ["Other"])
    assert source.titles() == sorted(TITLES + ["Other"] * (is_ours and source.name == "site"))


def test_a_copy_of_our_request_is_not_taken_for_it(source):
    source.site.routes["/other"] = hot_list("Other")
    source.install(
        "SPIDER_MIDDLEWARES",
        """
        async def process_start(self, start):
            async for request in start:
                yield request
                yield request.replace(url=request.url.rpartition("/")[0] + "/other", callback=self.other)

        def other(self, response):
            note(response.status)
        """,
    )
    source.configure(concurrency=2)
    source.crawl()
    assert source.titles() == sorted(TITLES)
    assert source.notes()


def test_a_spider_middleware_that_raises_fails_the_crawl(source):
    spider_output(source, "raise RuntimeError('no luck')", "yield one")
    source.crawl(status=1)
    assert "no luck" in source.state()["message"]
    assert source.stored() == []


REFUSALS = {
    "DOWNLOADER_MIDDLEWARES": """
        def process_request(self, request):
            if request.url.endswith("/two"):
                raise IgnoreRequest
        """,
    "SPIDER_MIDDLEWARES": """
        async def process_start(self, start):
            async for request in start:
                if not request.url.endswith("/two"):
                    yield request
        """,
    "EXTENSIONS": """
        @classmethod
        def from_crawler(cls, crawler):
            crawler.signals.connect(cls.scheduled, signals.request_scheduled)
            return cls()

        @staticmethod
        def scheduled(request):
            if request.url.endswith("/two"):
                raise IgnoreRequest
        """,
}


@pytest.mark.parametrize("setting", REFUSALS)
def test_a_refused_request_ends_its_visit(source, setting):
    source.install(setting, REFUSALS[setting])
    if source.name == "a":
        source.configure(url=f"{source.site.url}/two")
        source.crawl(status=1)
        assert source.state()["cause"] == "ignored"
    else:
        assert "1 ignored" in source.crawl()
        assert source.titles() == ["One", "Three"]
    assert "/two" not in source.site.targets()


def test_a_spider_middleware_sees_the_next_page_and_items_after_a_failed_request(project, serve):
    routes = {
        "/?p=1": Answer.json([{"title": "One", "id": 1}]),
        "/?p=2": Answer.json([{"title": "Two", "id": 2}]),
        "/1": Answer.json({"heat": 5}),
        "/2": Answer.redirect("/2"),
    }
    source = OneList(project, serve(routes))
    follow = {"url": f"{source.site.url}/{{{{ id }}}}", "format": "json", "fields": {"heat": "heat"}}
    source.configure(
        paging={"param": "p", "max_pages": 2}, follow=follow, fields={"title": "title", "id": "id"}
    )
    spider_output(source, "note(getattr(one, 'title', None) or one.url)", "note(response.url)", "yield one")
    source.crawl()
    assert {f"{source.site.url}/?p=2", "One", "Two"} <= set(source.notes())
    assert source.notes()[-1] == f"{source.site.url}/1"  # the items come with a real response
    assert [one.get("heat") for one in source.stored()] == [5, None]


def test_scrapy_parse_shows_the_items_and_stores_nothing(source):
    shown = source.project.run("scrapy", "parse", f"--spider={source.name}", f"{source.site.url}/").stdout
    assert [title for title in TITLES if title in shown] == (TITLES if source.name == "a" else ["One"])
    assert source.stored() == []


def test_a_setting_that_cannot_apply_says_what_to_use(source):
    log = source.crawl("-s", "JOBDIR=job", "-s", "DEPTH_LIMIT=1")
    assert "JOBDIR does not apply" in log
    assert "Set `max_depth`" in log
    assert source.titles() == sorted(TITLES)


def test_a_crawl_that_scrapy_closes_does_not_wait_for_a_slow_host(project, serve):
    source = OneSite(project, serve({"/robots.txt": "User-agent: *\nCrawl-delay: 500"}))
    source.configure()
    assert "closespider_timeout" in source.crawl("-s", "CLOSESPIDER_TIMEOUT=1")
    assert source.site.targets() == []


@pytest.mark.parametrize(
    ("moment", "readings", "expected"),
    [
        ("now", ["ABAC"], ["ABC"]),
        ("now + timedelta(milliseconds=rank)", ["ABAC"], ["ABC"]),
        ("now", ["AB", "CDAB"], ["AB", "CDAB"]),
    ],
)
def test_each_reading_of_an_own_spider_is_one_snapshot(project, moment, readings, expected):
    (project.folder / "own.py").write_text(
        f"""
import scrapy
from datetime import timedelta
from hotspider.items import Entry, utc_now

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        for minute, titles in enumerate({readings}):
            now = utc_now() - timedelta(minutes=9 - minute)
            for rank, title in enumerate(titles, 1):
                yield Entry(source="own", rank=rank, key=title, title=title, fetched_at={moment})
"""
    )
    project.crawl("own", "-s", "SPIDER_MODULES=own")
    stored = project.db.snapshots.find().sort("taken_at")
    assert ["".join(entry["title"] for entry in one["entries"]) for one in stored] == expected


def test_the_entries_and_pages_of_an_own_spider_are_stored(project, serve):
    (project.folder / "own.py").write_text(
        """
import asyncio, scrapy
from hotspider.items import Entry, Page, utc_now

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        for rank, title in [(1, "One"), (2, "Two"), (1, "One")]:
            yield Entry(source="own", rank=rank, key=title, title=title, fetched_at=utc_now())
            await asyncio.sleep(0.01)
        yield Page(source="own", url="http://own.test/", title="Home", text="", depth=0, fetched_at=utc_now())
        yield {"title": "Only for the feed"}
"""
    )
    project.crawl("own", "-s", "SPIDER_MODULES=own")
    stored = project.db.snapshots.find().sort("taken_at")
    assert [[entry["title"] for entry in one["entries"]] for one in stored] == [["One", "Two"], ["One"]]
    assert project.db.pages.distinct("title") == ["Home"]
