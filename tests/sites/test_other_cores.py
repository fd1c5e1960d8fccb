"""Pages are parsed in worker processes, which also contain a hostile one."""

import asyncio
import pickle
import subprocess
import sys
from functools import partial

import psutil
import pytest

from hotspider.config.sites import SiteSource
from hotspider.errors import SourceError
from hotspider.messages import Reply
from hotspider.parsing.page import ReadingRules, parse_page, parse_trusted
from hotspider.processes import WorkerPool
from hotspider.sites import page_parser
from hotspider.sites.page_parser import PageParser
from tests.sites.pages import configure, page, stored

SOURCE = SiteSource(name="site", kind="site", start_urls=["http://127.0.0.1/"], fields={"lead": "p"})
NESTED = "<div></x>" * 70_000


@pytest.fixture
def new_children(monkeypatch):
    monkeypatch.setattr(page_parser, "_pool", WorkerPool(2, 2**30))
    before = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - before


def parse_all(bodies):
    async def parse():
        parser = PageParser(SOURCE, "hotspider")
        return await asyncio.gather(*(parser.parse(content(body)) for body in bodies), return_exceptions=True)

    return asyncio.run(parse())


def content(body):
    return Reply(url="http://127.0.0.1/", body=body.encode())


def long_page(number):
    return page(f"/{number + 1}", title=f"页 {number}", text="word " * 20_000)


def test_a_worker_gives_the_same_pages(new_children):
    bodies = list(map(long_page, range(40)))
    assert parse_all(bodies) == [parse_page(content(body), SOURCE) for body in bodies]
    assert new_children()


def test_a_hostile_page_fails_alone(new_children, monkeypatch):
    monkeypatch.setattr(page_parser, "MAX_SECONDS", 6)
    before, hostile, after = parse_all([long_page(1), NESTED, long_page(2)])
    assert (before.title, after.title) == ("页 1", "页 2")
    assert isinstance(hostile, SourceError)


def test_a_crawl_stores_every_page_that_the_workers_read(project, serve):
    links = [f"/{number}" for number in range(60)]
    site = serve({"/": page(*links), **{link: long_page(-1).replace("页 -1", link) for link in links}})
    configure(project, site, concurrency=16, sitemaps="false")
    project.crawl("site")
    assert stored(project, "title") == {"/": "A page"} | {link: link for link in links}


def test_a_worker_reads_a_plain_page_without_the_libraries_that_are_slow_to_import():
    rules = ReadingRules.of(SiteSource(name="site", start_urls=["http://127.0.0.1/"]))
    job = pickle.dumps(partial(parse_trusted, content("<h1>Pool</h1><a href=/hours>Hours</a>"), rules))
    code = "import pickle, sys; pickle.load(sys.stdin.buffer)(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], input=job, capture_output=True, check=True)
    assert not {"pydantic", "asyncio", "numpy", "scrapy"} & set(done.stdout.decode().split())
