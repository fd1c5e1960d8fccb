"""Chromium on the editing pages."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=40_000)
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}


@pytest.fixture(scope="module")
def browser(mongo_uri):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """`visit(server)` gives a page. An error, a dialog or a request to another host fails the test."""
    contexts, faults = [], []

    def visit(server, path="/", **options):
        contexts.append(context := browser.new_context(base_url=server.url, **{"locale": "en-GB", **options}))
        context.set_default_timeout(40_000)
        context.on(
            "request", lambda request: request.url.startswith(server.url) or faults.append(request.url)
        )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "dialog", lambda dialog: (dialog.type == "beforeunload" or faults.append(dialog), dialog.accept())
        )
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def titles(page):
    return page.locator("#preview tbody td:nth-child(2)")


def paste(page, url, kind="list"):
    page.goto("/add/source")
    page.locator("[name=url]").fill(url)
    page.locator(f"[name=kind][value={kind}]").check()
    page.locator("main button.primary").click()


def point_at(page, text):
    """As a finger does: the copy itself takes no events."""
    target = page.frame_locator(".copy iframe").get_by_text(text, exact=True).first
    expect(target).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    target.evaluate("element => element.scrollIntoView({block: 'center'})")
    box = target.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 8)
