"""A spider of one's own behaves as Scrapy's docs say, and gets our robots.txt and pacing."""

import gzip
import json

import brotli
import pytest
from scrapy.utils import _compression

from hotspider.demo.server import Answer
from tests.e2e.extending.own_code import crawl_mine, install
from tests.fetching.calls import gaps, hang_up, in_turn, robots
from tests.sites.pages import page


def titles(items):
    return sorted(item["title"] for item in items if "title" in item)


def test_it_is_listed_beside_the_sources(project):
    install(project)
    project.write("news", "url: http://127.0.0.1/\nformat: feed")
    assert sorted(project.run("scrapy", "list").stdout.split()) == ["mine", "news", "source", "trending"]


def test_it_obeys_robots_txt_and_its_crawl_delay(project, serve):
    rules = robots("User-agent: *\nDisallow: /private\nCrawl-delay: 0.3")
    site = serve({"/robots.txt": rules, "/": page("/a", "/b", "/private"), "*": page()})
    install(project, DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS_PER_DOMAIN=8)
    items = crawl_mine(project, [f"{site.url}/"])
    assert sorted(site.targets()) == ["/", "/a", "/b"]
    assert {"url": f"{site.url}/private", "ignored": True} in items
    assert min(gaps(site)) >= 0.3


def test_it_waits_a_second_between_requests_unless_told_otherwise(project, serve):
    site = serve({"*": page()})
    install(project)
    crawl_mine(project, [f"{site.url}/a", f"{site.url}/b"])
    assert len(site.targets()) == 2
    assert min(gaps(site)) >= 1


def test_it_rests_as_long_as_retry_after_says(project, serve):
    site = serve({"/": in_turn(Answer(status=429, headers={"Retry-After": "1"}), page())})
    install(project, DOWNLOAD_DELAY=0)
    assert titles(crawl_mine(project, [site.url])) == ["A page"]
    assert gaps(site)[-1] >= 1


def test_robots_txt_is_not_read_for_a_request_that_says_so(project, serve):
    site = serve({"/robots.txt": robots("User-agent: *\nDisallow: /"), "/": page()})
    install(project, spider="keywords = {'meta': {'dont_obey_robotstxt': True}}")
    crawl_mine(project, [site.url])
    assert [hit.path for hit in site.hits] == ["/"]


def test_failures_are_retried_and_a_404_goes_to_the_errback(project, serve):
    site = serve({"/mends": in_turn(Answer(status=500), page(title="Mended")), "/drops": hang_up})
    install(project, DOWNLOAD_DELAY=0, RETRY_TIMES=3)
    items = crawl_mine(project, [f"{site.url}/{path}" for path in ("mends", "drops", "gone")])
    assert titles(items) == ["Mended"]
    assert {"url": f"{site.url}/gone", "ignored": True} in items
    assert {"url": f"{site.url}/drops", "ignored": False} in items
    assert [site.targets().count(path) for path in ("/mends", "/drops", "/gone")] == [2, 4, 1]


def test_headers_and_cookies_survive_a_redirect_and_a_meta_refresh(project, serve):
    site = serve(
        {
            "/a": Answer(status=302, headers={"Location": "/b", "Set-Cookie": "theirs=2"}),
            "/b": page(head='<meta http-equiv="refresh" content="0; url=/c">'),
            "/c": page(title="Arrived"),
        }
    )
    keywords = {"headers": {"X-Mine": "yes"}, "cookies": {"mine": "1"}}
    install(project, spider=f"keywords = {keywords}", DOWNLOAD_DELAY=0)
    assert crawl_mine(project, [f"{site.url}/a"]) == [{"url": f"{site.url}/c", "title": "Arrived"}]
    last = site.hits[-1].headers
    assert (last["x-mine"], sorted(last["cookie"].split("; "))) == ("yes", ["mine=1", "theirs=2"])


def test_compressed_bodies_are_decoded(project, serve):
    codecs = {"gzip": gzip.compress, "br": brotli.compress, "zstd": _compression.zstd.compress}
    site = serve(
        {
            f"/{name}": Answer(compress(page(title=name).encode()), headers={"Content-Encoding": name})
            for name, compress in codecs.items()
        }
    )
    install(project, DOWNLOAD_DELAY=0)
    assert titles(crawl_mine(project, [site.url + path for path in site.routes])) == sorted(codecs)
    assert set(site.hits[-1].headers["accept-encoding"].split(", ")) >= codecs.keys()


def test_jobdir_resumes_it(project, serve):
    site = serve({f"/{n}": page(f"/{n + 1}" if n < 9 else "/0", title=str(n)) for n in range(10)})
    install(project, DOWNLOAD_DELAY=0, JOBDIR="job")
    first = crawl_mine(project, [f"{site.url}/0"], "-s", "CLOSESPIDER_PAGECOUNT=4")
    second = crawl_mine(project, [f"{site.url}/0"])
    assert first and second
    assert titles(first + second) == list("0123456789")
    assert len(site.targets()) == 10


def test_runspider_runs_a_file(project, serve):
    site = serve({"/": page()})
    install(project, DOWNLOAD_DELAY=0, SPIDER_MODULES=[])
    output = project.run("scrapy", "runspider", "own/spiders.py", "-a", f"urls={site.url}/", "-o", "-:jsonl")
    assert json.loads(output.stdout) == {"url": f"{site.url}/", "title": "A page"}
    assert site.hits[0].path == "/robots.txt"


@pytest.mark.parametrize(("field", "status"), [("title", 0), ("price", 1)])
def test_check_runs_its_contracts(project, serve, field, status):
    site = serve({"/": page()})
    contract = f'''
        def detail(self, response):
            """
            @url {site.url}/
            @returns items 1 1
            @scrapes {field}
            """
            return self.parse(response)
    '''
    install(project, spider=contract, DOWNLOAD_DELAY=0)
    checking = project.start("scrapy", "check")
    assert checking.wait(60) == status, checking.log.read_text()
    assert "Ran 2 contracts" in checking.log.read_text()
    assert site.targets() == ["/"]


def test_genspider_makes_a_spider_that_runs(project, serve):
    site = serve({"/": page()})
    (project.folder / "made").mkdir()
    (project.folder / "made" / "__init__.py").touch()
    install(project, DOWNLOAD_DELAY=0, SPIDER_MODULES=["made"], NEWSPIDER_MODULE="made")
    project.run("scrapy", "genspider", "shop", f"{site.url}/")
    project.crawl("shop")
    assert site.targets() == ["/"]
