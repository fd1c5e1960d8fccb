"""What the editor's pages say to someone who reads no English, or lives far from Greenwich."""

from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from parsel import Selector


def post(server, path, **form):
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept-Language": "zh-CN"}
    return Selector(server.ask("POST", path, urlencode(form), headers).text)


def test_a_failure_is_told_in_chinese_before_its_details(project, start, serve):
    server, gone = start(allow_private=True), serve({}).url + "/gone"
    said = post(server, "/add/source", url=gone).css(".notice.bad").xpath("string()").get()
    assert said.strip().startswith("这个网址没有网页") and "404" in said
    project.write("town", f"url: {gone}\nrows: li\nfields: {{title: a}}\n")
    post(server, "/edit/town/crawl")
    assert "这个网址没有网页" in server.get("/sources", lang="zh").text
    assert "这个网址没有网页" not in server.get("/sources", lang="en").text


def test_a_bare_date_is_previewed_as_the_page_has_it(start, serve):
    server = start(allow_private=True, timezone=ZoneInfo("America/New_York"))
    site = serve({"/": "<li><a>Fair</a><i>2026-03-02</i><li><a>Vote</a><i>2026-03-02T15:00Z</i>"})
    text = f"url: {site.url}/\nrows: li\nfields: {{title: a, published: i}}\n"
    dated, timed = post(server, "/draft/preview", text=text, mode="yaml").css("td > span::text").getall()
    assert dated == "2026-03-02" and timed.endswith("03-02 10:00")
