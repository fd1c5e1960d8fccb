"""Takes the guide's pictures by following the guide: `python -m pytest scripts/pictures.py`."""

from functools import partial
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from hotspider.demo.server import Answer
from hotspider.text.translation import translations
from tests.editing import town
from tests.editing.chromium import browser, paste, point_at, visit  # noqa: F401
from tests.project import ROOT, wait_until

pytest_plugins = ["tests.conftest", "tests.editing.conftest"]

CHINESE_TOWN = {
    "Millbrook notices": "青溪镇通知公告",
    "Millbrook": "青溪镇",
    "Notices": "通知公告",
    "Coming up": "近期活动",
    "Home": "首页",
    "Council": "政务",
    **dict(zip(town.OFFICES, ["环卫所", "教育办", "交通办", "文体站"], strict=True)),
    **dict(
        zip(
            town.EVENTS,
            [
                "广场迎新合唱会",
                "旧物修理集市",
                "冬季沿河健步走",
                "元宵猜灯谜晚会",
                "社区种子交换日",
                "周末亲子故事会",
            ],
            strict=True,
        )
    ),
    **dict(
        zip(
            town.NOTICES,
            [
                "节日期间垃圾清运改到周四",
                "青溪实验学校新图书馆开放",
                "桥头街因路面翻修临时封闭",
                "游泳馆恢复开放并延长时间",
                "关于学校班车线路征求意见",
                "社区菜园重新接受申请",
                "春季集市开始招募摊主",
                "果园巷路灯将统一更换",
            ],
            strict=True,
        )
    ),
}


CHINESE_SHOP = {
    "Millbrook Hardware": "青溪五金店",
    "Copper kettle": "紫铜水壶",
    "Home": "首页",
    "It holds two litres, and whistles.": "容量两升，水开会鸣笛。",
    "Tip of the day: descale it 12 times.": "每日小贴士：每月除垢一次。",
    "Also bought": "顾客还买了",
    "Tea cosy": "茶壶套",
    "Six mugs": "六只装茶杯",
    "$": "¥",
    "USD": "CNY",
}


def take_picture(page, lang, name, height):
    page.set_viewport_size({"width": 1100, "height": height})
    expect(page.locator("[aria-busy]")).to_have_count(0)
    page.evaluate("scrollTo(0, 0)")
    picture = Image.open(BytesIO(page.screenshot()))
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(
        ROOT / f"docs/images/guide-{name}-{lang}.png", optimize=True
    )


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_take_the_pictures_of_one_page(project, serve, start, visit, lang):  # noqa: F811
    site, hook = serve(town.routes()), serve({"*": Answer.json({})})

    def offer(price):
        shop = town.kettle(price).replace("<sup>", ".").replace("</sup>", "")
        for english, chinese in CHINESE_SHOP.items() if lang == "zh" else ():
            shop = shop.replace(english, chinese)
        site.routes["/kettle"] = shop

    offer("49.99")
    page = visit(start(allow_private=True, crawl=True), locale=lang)
    paste(page, f"{site.url}/kettle", "page")
    page.locator("[name='many:changed'][value=price]").check()
    page.locator("[name=channel-service]").select_option("other")
    page.locator("[name=channel-address]").fill(f"{hook.url}/hook")
    expect(page.locator("#preview .watched")).to_have_count(0)
    expect(page.locator("#preview .price")).to_be_visible()
    take_picture(page, lang, "page", 900)
    page.locator("[data-act=save]").click()
    page.wait_for_url("**/pages/*")
    name = project.db.sources.find_one()["_id"]
    for price in ("44.99", "47.99", "39.99"):
        offer(price)
        project.crawl_here(name)
    page.goto(f"/history/{name}")
    take_picture(page, lang, "history", 760)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_take_the_pictures(project, serve, start, visit, lang):  # noqa: F811
    said = {english: text for (context, english), text in translations(lang).items() if not context}
    words = {**said, **CHINESE_TOWN, "school": "学校", "office": "部门"} if lang == "zh" else {}
    board = town.notice_board()
    for english in CHINESE_TOWN if words else ():
        board = board.replace(f">{english}<", f">{words[english]}<")
    site, hook = serve(town.routes() | {"/notices": board}), serve({"*": Answer.json({})})
    page = visit(start(allow_private=True, crawl=True), "/add/source", locale=lang)

    def say(english):
        return words.get(english, english)

    def press(name):
        page.get_by_role("button", name=say(name), exact=True).click()

    take = partial(take_picture, page, lang)

    page.locator("[name=url]").fill(f"{site.url}/notices")
    take("address", 520)
    press("Show me")
    expect(page.locator("#preview table")).to_be_visible()
    take("rows", 720)
    press("Point at the page")
    page.locator("[name=column-name]").fill(say("office"))
    point_at(page, say(town.OFFICES[1]))
    expect(page.locator("#preview")).to_contain_text(say(town.OFFICES[1]))
    take("pointing", 980)
    press("Save")
    page.get_by_role("link", name=say("Tell me when it mentions…")).click()
    page.get_by_label(say("Keywords to look for")).first.fill(say("school"))
    expect(page.locator("#preview")).to_contain_text(say(town.NOTICES[1]))
    page.locator("#group-where summary").click()
    page.locator("[name=channel-service]").select_option("other")
    page.locator("[name=channel-address]").fill(f"{hook.url}/hook")
    press("Send a test")
    expect(page.locator("#tested .good")).to_be_visible()
    take("watch", 900)
    press("Save")
    wait_until(lambda: len(list(project.config_dir.glob("*.yaml"))) == 2)
    project.crawl_here()
    page.reload()
    take("alerts", 560)
