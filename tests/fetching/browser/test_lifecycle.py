import time

import psutil
import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause, SourceError
from hotspider.fetching import runtime
from hotspider.fetching.browser import chromium, handler
from hotspider.fetching.requests import request_for
from tests.fetching.browser.conftest import browser_processes, items_of, open_browser
from tests.fetching.browser.pages import endless, page
from tests.project import wait_until


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


def driver():
    return next(process for process in browser_processes() if process.parent() == psutil.Process())


@pytest.mark.parametrize("victim", [lambda: driver().children()[0], driver], ids=["chromium", "driver"])
def test_a_render_survives_a_killed_browser(browser, serve, victim, monkeypatch):
    monkeypatch.setattr(chromium, "_ANSWER_SECONDS", 1)
    answers = iter([page("fetch('/poll')"), "<li>again</li>"])
    site = serve({"/": lambda hit: next(answers), "/poll": endless()})
    rendering = browser.start(site.url, wait_for="li")
    wait_until(lambda: "/poll" in site.targets())
    old = browser_processes()
    victim().kill()
    assert items_of(rendering.result(60)) == ["again"]
    wait_until(lambda: have_ended(old))


@pytest.mark.parametrize("wait", [0.03, 0.5], ids=["opening", "loading"])
def test_a_cancelled_render_closes_its_page(browser, serve, wait):
    site = serve({"/": "<li>up</li>", "/slow": endless()})
    browser.render(site.url)
    rendering = browser.start(f"{site.url}/slow")
    time.sleep(wait)
    rendering.cancel()
    assert browser.items(site.url) == ["up"]
    wait_until(lambda: not browser.chromium.browser.contexts)


def test_only_so_many_pages_are_open_at_once(browser, serve):
    open_pages = []

    def count_pages(hit):
        open_pages.append(len(browser.chromium.browser.contexts))
        time.sleep(0.3)
        return Answer.json([])

    site = serve({"/": count_pages})
    for rendering in [browser.start(f"{site.url}/?{number}") for number in range(6)]:
        rendering.result(60)
    assert 1 < max(open_pages) <= handler.MOST_PAGES


def test_a_worn_browser_is_replaced_and_an_idle_one_stopped(browser, serve, monkeypatch):
    site = serve({"/": Answer.json([])})
    browser.render(site.url)
    worn = browser_processes()
    monkeypatch.setattr(handler, "PAGES_PER_BROWSER", 1)
    monkeypatch.setattr(handler, "IDLE_SECONDS", 0.5)
    browser.render(site.url)
    fresh = browser_processes() - worn
    assert fresh
    wait_until(lambda: have_ended(worn | fresh))


def test_the_browser_starts_when_needed_and_ends_with_the_crawl(mongo_uri, serve):
    site, others = serve({"/": "<li>up</li>"}), browser_processes()
    with open_browser(mongo_uri) as browser:
        runtime.run(browser.fetcher.fetch(request_for(site.url)))
        assert browser_processes() <= others
        browser.render(site.url)
        own = browser_processes() - others
    assert own
    wait_until(lambda: have_ended(own), timeout=5)


def test_a_missing_browser_fails_only_what_needs_it(mongo_uri, serve, tmp_path):
    site = serve({"/": "<li>up</li>"})
    with open_browser(mongo_uri, chromium=tmp_path / "absent") as browser:
        with pytest.raises(SourceError, match=r"playwright install .*chromium") as raised:
            browser.render(site.url)
        assert raised.value.cause is Cause.BROWSER
        assert runtime.run(browser.fetcher.fetch(request_for(site.url))).status == 200
