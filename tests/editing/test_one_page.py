"""From an address to an alert about one page, in Chromium, on a desk and on a phone."""

import json
import re

import pytest
import yaml
from playwright.sync_api import expect

from hotspider.demo.server import Answer
from tests.editing import town
from tests.editing.chromium import PHONE, paste, point_at, press
from tests.editing.town import EVENTS, NOTICES
from tests.project import wait_until

on_both_screens = pytest.mark.parametrize("screen", [{}, PHONE], ids=["desk", "phone"])


@pytest.fixture
def hook(serve):
    return serve({"*": Answer.json({})})


def save_with_channel(page, hook):
    page.get_by_label("Add a channel").select_option("other")
    page.get_by_label("Webhook address").fill(f"{hook.url}/s3cret")
    assert fits(page)
    press(page, "Save")
    expect(page).to_have_url(re.compile("/pages/"))
    expect(page.get_by_text("You are told when it next changes")).to_be_visible()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def visit_again(page, project):
    """As the timetable would a quarter of an hour later."""
    before = project.db.sources.find_one()["last_attempt"]
    page.goto("/sources")
    press(page, "Crawl now")
    wait_until(lambda: project.db.sources.find_one()["last_attempt"] > before)
    expect(page.get_by_role("button", name="Crawl now")).to_be_visible()


def messages(hook):
    return [json.loads(hit.body)["message"] for hit in hook.hits]


@on_both_screens
def test_from_an_address_to_a_price_alert(project, server, site, hook, visit, screen):
    is_stated = not screen  # on the phone, the shop gives no data, and the price is clicked
    site.routes["/kettle"] = town.kettle(stated=is_stated)
    page = visit(server, **screen)
    paste(page, f"{site.url}/kettle", "page")
    page.get_by_label("The price changes").check()
    if not is_stated:
        press(page, "Save")
        expect(page.locator("#faults")).to_contain_text("No price was found")
        page.get_by_role("radio", name="The price").check()
        point_at(page, "99")
        expect(page.get_by_text("$49.99", exact=True)).to_be_visible()
    expect(page.locator("#preview .price")).to_contain_text("49.99")
    save_with_channel(page, hook)
    for visitors, price in enumerate(["49.99", "39.99", "49.99"]):
        site.routes["/kettle"] = town.kettle(price, is_stated, visitors)
        visit_again(page, project)
    fall, rise = messages(hook)
    assert re.search(r"49\.99.* → .*39\.99", fall) and re.search(r"39\.99.* → .*49\.99", rise)
    assert f"{site.url}/kettle" in fall and "Copper kettle" in fall
    page.goto("/alerts")
    expect(page.locator("ol.rows > li")).to_have_count(2)
    assert fits(page) and "s3cret" not in page.content()


@on_both_screens
def test_from_an_address_to_a_notice_alert(project, server, site, hook, visit, screen):
    def board(notices=NOTICES, events=EVENTS, officer="Ann"):
        return town.notice_board(notices, events=events).replace(
            "</ul>", f"<li id=duty>Ask {officer}</ul>", 1
        )

    site.routes["/notices"] = board()
    page = visit(server, **screen)
    paste(page, f"{site.url}/notices", "page")
    point_at(page, NOTICES[1])
    watched = page.locator("#preview .watched")
    expect(watched).not_to_contain_text(EVENTS[0])
    expect(watched).to_contain_text(NOTICES[-1])
    page.get_by_label("A part to ignore").check()
    point_at(page, NOTICES[0])
    expect(page.locator("#faults")).to_contain_text("a new row would take its place")
    point_at(page, "Ask Ann")
    expect(watched).not_to_contain_text("Ask Ann")
    save_with_channel(page, hook)
    site.routes["/notices"] = board(events=EVENTS[2:], officer="Bob")
    visit_again(page, project)
    site.routes["/notices"] = board([*NOTICES, "Water is off on Friday"])
    visit_again(page, project)
    (message,) = messages(hook)
    assert "Water is off on Friday" in message and f"{site.url}/notices" in message


def test_a_choice_is_widened_removed_and_shown_again(project, server, site, visit):
    file = project.write(
        "town", f"kind: page\nurl: {site.url}/notices\nchanges: {{within: main ul, ignore: h1}}"
    )
    page = visit(server, "/edit/town")
    expect(page.frame_locator(".copy iframe").locator("[data-ignored]")).to_have_text("Millbrook")
    press(page, "Take in more")
    expect(page.locator("#preview .watched")).to_contain_text("Notices")
    press(page.locator(".part", has_text="Ignored"), "Remove")
    expect(page.locator(".part")).to_have_count(1)
    press(page, "Save")
    expect(page).to_have_url(re.compile("/pages/"))
    assert yaml.safe_load(file.read_text())["changes"] == {"within": "div.page > main"}


def test_a_page_that_a_script_fills_is_watched_in_a_browser(server, serve, visit):
    script = "<script>document.querySelector('p').textContent = 'The pool opens on Monday'</script>"
    page = visit(server)
    paste(page, serve({"/": f"<main><h1>Pool</h1><p>Loading…</p></main>{script}"}).url, "page")
    expect(page.locator("#preview .watched")).to_contain_text("opens on Monday")


def test_a_page_that_has_lost_the_part_that_matters_says_so(project, server, site, visit):
    project.write("town", f"kind: page\nurl: {site.url}/notices\ndelay: 0\nchanges: {{within: '#gone'}}")
    for _ in range(3):
        project.crawl_here("town")
    page = visit(server, "/alerts")
    expect(page.locator(".silence")).to_contain_text("The part that matters is no longer on the page")
    expect(page.locator("ol.rows > li h2")).to_have_text("town is only partly read.")


def test_a_saved_page_is_under_the_address_guard_and_keeps_its_channel_secret(project, start, site):
    server = start()
    refused = server.ask("POST", "/add/source", {"url": f"{site.url}/notices", "kind": "page"})
    assert "private network" in refused.text
    saved = server.put("town", f"kind: page\nurl: {site.url}/notices\nnotify: {site.url}/s3cret\n")
    assert "public_only: true" in saved.text and "s3cret" not in saved.text + server.get("/edit/town").text
    assert (project.config_dir / "town.yaml").stat().st_mode & 0o077 == 0
    assert site.hits == []
