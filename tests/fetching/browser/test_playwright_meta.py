"""`meta={"playwright": True}`, from a user's spider or downloader middleware that the settings name."""

import json
from itertools import pairwise

import pytest

from hotspider.demo.server import Answer
from tests.fetching.browser.pages import page

ROBOTS = {"/robots.txt": Answer("User-agent: *\nDisallow: /private", type="text/plain")}
LIST = "rows: li\nfields: {title: .}\ndelay: 0\n"
BUTTON = "<button onclick=\"add(['clicked'])\">More</button>"

MIDDLEWARE = """
from scrapy_playwright.page import PageMethod

async def greet(page, request):
    await page.add_init_script("window.greeting = 'hello'")

class UseBrowser:
    def process_request(self, request):
        request.meta["playwright"] = True
        request.meta["playwright_page_init_callback"] = greet
        request.meta["playwright_page_methods"] = [PageMethod("wait_for_load_state", "networkidle")]
"""
SPIDER = """
import scrapy
from scrapy_playwright.page import PageMethod

def is_advert(request):
    return "advert" in request.url

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        keys = {"playwright": True, "playwright_include_page": True}
        for path, context in [("/private", "default"), ("/german", "german"), ("/kept", "kept")]:
            more = {"playwright_context": context, "playwright_page_methods": [PageMethod("click", "button")]}
            yield scrapy.Request(self.site + path, meta=keys | more)

    async def parse(self, response):
        page = response.meta["playwright_page"]
        language = await page.evaluate("navigator.language")
        await page.close()
        yield {"language": language, "titles": response.css("li::text").getall()}
"""


def install(project, code, **settings):
    lines = "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    (project.folder / "mine.py").write_text(code)
    (project.folder / "my_settings.py").write_text(f"from hotspider.settings import *\n{lines}")
    (project.folder / "scrapy.cfg").write_text("[settings]\ndefault = my_settings\n")


@pytest.fixture
def project(project):
    """Its middleware asks for the browser on every request, even on that for robots.txt."""
    install(project, MIDDLEWARE, DOWNLOADER_MIDDLEWARES={"mine.UseBrowser": 543})
    project.env["BOARD_KEY"] = "hush-hush"
    return project


def test_an_own_spider_gets_the_meta_keys_and_settings_and_is_polite(project, serve):
    site = serve({**ROBOTS, "*": page("add(['made']); fetch('/advert')", BUTTON)})
    contexts = {
        "german": {"locale": "de-DE"},
        "kept": {"locale": "fr-FR", "user_data_dir": str(project.folder / "profile")},
    }
    install(
        project,
        SPIDER,
        SPIDER_MODULES=["mine"],
        PLAYWRIGHT_CONTEXTS=contexts,
        PLAYWRIGHT_ABORT_REQUEST="mine.is_advert",
    )
    project.crawl("own", "-a", f"site={site.url}", "-o", "items.json")
    items = json.loads((project.folder / "items.json").read_text())
    assert {item["language"]: item["titles"] for item in items} == {
        "de-DE": ["made", "clicked"],
        "fr-FR": ["made", "clicked"],
    }
    hits = [hit for hit in site.hits if hit.path != "/favicon.ico"]
    assert sorted(hit.path for hit in hits) == ["/german", "/kept", "/robots.txt"]
    assert all(later.at - earlier.at >= 0.99 for earlier, later in pairwise(hits))
    assert all("hotspider/" in hit.headers["user-agent"] for hit in hits)


def test_a_middleware_sends_lists_to_the_browser_again_and_again(project, serve):
    def gbk_page(hit):
        body = page("add(['热', greeting])").encode("gbk")
        status = 304 if "if-none-match" in hit.headers else 200
        return Answer(body, status, "text/html; charset=gbk", {"ETag": '"1"'})

    site = serve({"/": gbk_page, "/api": Answer.json([{"name": "<b>data</b> &c"}])})
    project.write("page", f"url: {site.url}/\nencoding: gbk\n{LIST}")
    project.write("data", f"url: {site.url}/api\nformat: json\nrows: '@'\nfields: {{title: name}}\ndelay: 0")
    project.crawl()
    project.crawl("page")
    assert set(project.db.entries.distinct("title")) == {"热", "hello", "<b>data</b> &c"}
    assert site.targets().count("/") == 2


def test_a_middleware_sends_a_site_to_the_browser(project, serve):
    links = "<a href=/' + 'next></a><a href=/' + 'private></a>"
    home = page(f"add(['home']); document.body.insertAdjacentHTML('beforeend', '{links}')")
    site = serve({**ROBOTS, "/": home, "/next": page("add(['next'])")})
    project.write("app", f"kind: site\nstart_urls: [{site.url}/]\ndelay: 0")
    project.crawl("app")
    pages = {each["url"].removeprefix(site.url): each["text"] for each in project.db.pages.find()}
    assert pages == {"/": "home", "/next": "next"}
    assert "/private" not in site.targets()


def test_secrets_go_to_their_own_host_only(project, serve):
    other = serve({"*": "<li>far</li>"})
    parts = f"<meta name=referrer content=unsafe-url><iframe src={other.url}/frame></iframe>"
    routes = {
        "/stays": page(f"fetch('{other.url}/ajax'); load('/api')", parts),
        "/api": Answer.json(["near"]),
        "/leaves": Answer.redirect(f"{other.url}/landing"),
        "/posts": Answer.redirect(f"{other.url}/posted", 307),
    }
    site = serve(routes)
    key = "{{ env.BOARD_KEY }}"
    headers = f"headers: {{X-Key: '{key}', Cookie: 'key={key}'}}\n"
    for name, more in {"stays": "", "leaves": "", "posts": f"method: POST\nbody: '{key}'"}.items():
        project.write(name, f"url: {site.url}/{name}?key={key}\n{headers}{LIST}{more}")
    result = project.crawl()
    assert set(project.db.sources.distinct("_id", {"failures": 1})) == {"leaves", "posts"}
    assert set(project.db.entries.distinct("title")) == {"near"}
    sent = {hit.path: (hit.headers.get("x-key"), hit.headers.get("cookie")) for hit in site.hits}
    assert {sent[path] for path in routes} == {("hush-hush", "key=hush-hush")}
    assert set(other.targets()) - {"/favicon.ico"} == {"/ajax"}
    assert "hush" not in str(other.hits) + result.stdout + result.stderr


def test_a_missing_browser_is_named(project, serve):
    project.write("board", f"url: {serve().url}\n{LIST}")
    project.env["HOTSPIDER_CHROMIUM"] = str(project.folder / "absent")
    result = project.crawl("board", status=1)
    assert "HOTSPIDER_CHROMIUM names" in result.stdout + result.stderr
