"""The manual's YAML loads, and its lists and sites work on a local stand-in for the sites that they name."""

import re

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.demo.server import Answer
from tests.docs.manual import EXAMPLES
from tests.parsing.pdfs import make_pdf

MY_CODE = """
def sign(call):
    return call

def resolve_references(reply):
    return [{"title": reply.body.decode()}]
"""
RECORDS = [{"name": f"Tea {n}", "slug": n, "link": f"/{n}", "views": 100 + n} for n in range(12)]
RANKING = Answer.json({"data": {"items": RECORDS}})


def repeated(row):
    return "".join(row.replace("N", str(number)) for number in range(12))


def stand_in():
    story = """<li class=story><h3><a href=/story/N>Tea N</a></h3><time>31/01/2026</time></li>"""
    card = "<div class=card><h3><a href=/N>Tea N</a></h3><span class=views>N</span></div>"
    repository = (
        "<article class=Box-row><h2><a href=/N>Tea N</a></h2><span class=float-sm-right>N</span></article>"
    )
    feed = f"<rss><channel>{repeated('<item><title>Tea N</title></item>')}</channel></rss>"
    return {
        "/trending": repeated(repository),
        "/hot": f"<ul id=hot>{repeated(story)}</ul>{repeated(card)}<script>fetch('/api/ranking')</script>",
        "/api/ranking": RANKING,
        "/": f"<script>window.STATE = {{board: {{items: {RECORDS}}}}}</script>",
        "/feed.xml": feed,
        "/ranking.pdf": make_pdf(["1. Tea 300"]),
        "/hot.json": Answer.json(RECORDS),
        "/rank/all": Answer.json({"data": RECORDS}),
        "/rank/movie": Answer.json({"data": RECORDS}),
        "/v0/topstories.json": Answer.json([7]),
        "/v0/item/7.json": Answer.json({"title": "Tea", "url": "/7", "score": 5}),
        "/api/board": Answer.json({"data": {"cards": [{"content": [{"word": "Tea", "hotScore": "5"}]}]}}),
        "/api": "Tea",
        "/graphql": Answer.json({"data": {"posts": {"nodes": RECORDS, "pageInfo": {"hasNextPage": False}}}}),
        "/login": "<form method=post action=/api><input name=user><input name=password></form>",
        "/api/login": Answer.json({"data": {"access_token": "a-token"}}),
        "*": "<main><h1>Tea</h1><p class=price>5</p></main>",
    }


@pytest.fixture(autouse=True)
def users_code_and_secrets(tmp_path, monkeypatch):
    (tmp_path / "my_code.py").write_text(MY_CODE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)  # where a relative `warc` folder goes
    for name in ("EXAMPLE_TOKEN", "EXAMPLE_USER", "EXAMPLE_PASSWORD", "EXAMPLE_COOKIE"):
        monkeypatch.setenv(name, "made-up")


@pytest.fixture
def local_examples(project, serve):
    """Saves the examples of a kind, with the stand-in for each host. One that inherits a URL cannot run."""

    def save(kind):
        site = serve(stand_in())
        names = [
            name
            for name, text in EXAMPLES.items()
            if parse_source(text, name).kind == kind and "extends:" not in text
        ]
        for name in names:
            project.write(name, re.sub(r"https?://[\w.-]+", site.url, EXAMPLES[name]) + "delay: 0\n")
        assert names
        return names

    return save


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_loads(name):
    assert parse_source(EXAMPLES[name], name).kind in ("list", "site", "watch")


def test_the_lists_give_entries(project, local_examples):
    names = local_examples("list")
    project.crawl_here()
    assert {state["name"]: state["message"] for state in project.db.sources.find({"failures": 1})} == {}
    assert set(names) <= set(project.db.entries.distinct("source", {"title": {"$regex": "^Tea"}}))


def test_the_sites_give_pages(project, local_examples):
    names = local_examples("site")
    for name in names:
        project.crawl_here(name)
    assert set(names) == set(project.db.pages.distinct("source", {"title": "Tea"}))
