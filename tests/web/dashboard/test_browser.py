"""The main paths in Chromium. Any console error, dialog or request to another host fails the test."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.stocked import OLD_STORY, STORY

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(server):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, server):
    context = browser.new_context(base_url=server.url, locale="en-GB")
    page, faults = context.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda request: request.url.startswith((server.url, "data:")) or faults.append(request.url)
    )
    yield page
    context.close()
    assert faults == []


def test_from_the_stories_to_a_chart_a_list_and_an_earlier_day(page):
    page.goto("/")
    page.get_by_role("link", name=STORY).click()
    expect(page.locator(".chart g")).to_have_count(2)
    page.locator(".chart > svg").hover()
    expect(page.locator(".chart .values")).to_contain_text("Daily A #")
    page.locator(".chart .chip").first.focus()
    expect(page.locator(".chart g.faded")).to_have_count(1)
    page.get_by_role("link", name="Daily A").click()
    expect(page.locator("tbody tr").nth(1)).to_contain_text(STORY)
    page.get_by_role("link", name="Stories").click()
    page.get_by_label("Date").fill("2024-03-02")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("link", name=OLD_STORY)).to_be_visible()


def test_comparing_leaving_a_word_out_and_downloading_a_report(page):
    page.goto("/compare")
    for number, subject in enumerate(["大桥,图书馆", "script"], 1):
        page.get_by_label(f"Subject {number}").fill(subject)
    page.get_by_role("button", name="Compare").click()
    entries = page.locator(".totals tbody tr").first.get_by_role("link").nth(1)
    expect(entries).to_have_text("3")
    entries.click()
    page.get_by_label("A word that does not belong").fill("图书馆")
    page.get_by_role("button", name="Leave it out").click()
    expect(entries).to_have_text("2")
    with page.expect_download() as download:
        page.get_by_role("button", name="HTML").click()
    assert "大桥,图书馆,-图书馆" in download.value.path().read_text()


def test_search_and_a_query_by_keyboard(page, server):
    page.goto("/boards")
    page.keyboard.type("/大桥\n")
    expect(page.locator("mark")).to_have_text(["大桥", "大桥"])
    page.goto("/query")
    page.get_by_role("link", name="Entries by source").press("Enter")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".result")).to_contain_text("old/年鉴")
    address = page.locator(".address").inner_text()
    assert server.get(address.removeprefix(server.url)).json()["query"]["count"] == 3


def test_a_script_in_a_title_stays_text_and_every_page_fits_a_phone(page, server):
    story = server.get("/api/v1/history", q="旧闻").json()["items"][0]["event"]
    manual = server.get("/api/v1/pages").json()["items"][0]["id"]
    paths = [
        "/",
        "/boards",
        "/boards/old/年鉴",
        f"/stories/{story}",
        "/search?q=<script>",
        "/compare?subject=script&subject=大桥",
        "/compare/entries?subject=script",
        "/alerts",
        "/pages",
    ]
    page.set_viewport_size({"width": 360, "height": 700})
    for path in [*paths, f"/pages/{manual}", "/query?q=select title, url from entries"]:
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<script>")
        assert page.locator("main script, main img, a[href^=javascript]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_language_and_theme_are_remembered(page):
    def background():
        return page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")

    page.goto("/sources")
    expect(page.locator(".reason")).to_contain_text("min_rows")
    light = background()
    page.get_by_role("link", name="Dark").click()
    page.get_by_role("link", name="中文").click()
    page.get_by_role("link", name="热词").click()
    expect(page.locator("h1")).to_contain_text("热词")
    assert background() != light


def test_the_api_can_be_tried_from_its_reference(page):
    page.goto("/docs")
    route = page.locator("details", has_text="GET /api/v1/boards/{source}")
    route.locator("summary").click()
    route.locator("[name=source]").fill("b")
    route.get_by_role("button").click()
    expect(page).to_have_url(re.compile(r"/api/v1/boards/b\?$"))
    expect(page.locator("body")).to_contain_text(STORY)
