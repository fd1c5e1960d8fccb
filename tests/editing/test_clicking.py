"""A click in the editor gives what was meant, or changes nothing, and can be taken back."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.editing import town
from tests.editing.chromium import paste, point_at, press, titles
from tests.editing.town import EVENTS, NOTICES


def dated_list(project, serve, dates):
    rows = (f"<li class=notice><a href=/{n}>{NOTICES[n]}</a> <i>{date}</i>" for n, date in enumerate(dates))
    site = serve({"/notices": f"<meta charset=utf-8><ul>{''.join(rows)}</ul>"})
    project.write("town", town.config(site))


def cells(page):
    return page.locator("#preview tbody td:nth-child(3)")


@pytest.mark.parametrize(
    ("dates", "read"),
    [
        (["上映时间：2018-07-05", "上映时间：1994-09-10(加拿大)"], ["2018-07-05", "1994-09-10"]),
        (["6/30/23", "7/4/23"], ["2023-06-30", "2023-07-04"]),
    ],
)
def test_a_date_is_read_as_the_page_writes_it(project, server, serve, visit, dates, read):
    dated_list(project, serve, dates)
    page = visit(server, "/edit/town")
    press(page, "Point at the page")
    page.get_by_label("Its date").check()
    point_at(page, dates[0])
    expect(cells(page)).to_have_text(read)
    point_at(page, NOTICES[0])
    expect(page.locator("#faults")).to_contain_text("cannot be read as a date")
    expect(cells(page)).to_have_text(read)


def test_the_form_asks_whether_the_day_comes_first(project, server, serve, visit):
    dated_list(project, serve, ["03/04/2026", "05/04/2026"])
    page = visit(server, "/edit/town")
    press(page, "Point at the page")
    page.get_by_label("Its date").check()
    point_at(page, "03/04/2026")
    expect(page.locator("#faults")).to_contain_text("the day or the month")
    page.get_by_label("Order of day and month").select_option("day")
    point_at(page, "03/04/2026")
    expect(cells(page)).to_have_text(["2026-04-03", "2026-04-05"])


def test_a_first_click_replaces_nothing_and_any_click_can_be_undone(project, server, site, visit):
    project.write("town", town.config(site) + "  office: .office\n")
    page = visit(server, "/edit/town")
    press(page, "Point at the page")
    point_at(page, "Education")
    expect(page.locator("#faults")).to_contain_text("First choose")
    page.get_by_label("A title").check()
    point_at(page, EVENTS[0])
    expect(titles(page)).to_have_text(EVENTS)
    page.get_by_label("Name", exact=True).fill("Our town")
    press(page, "Undo")
    expect(titles(page)).to_have_text(NOTICES)
    expect(cells(page)).to_have_text(town.OFFICES * 2)
    expect(page.get_by_label("Name", exact=True)).to_have_value("Our town")


def test_the_copy_has_what_scripts_add_and_follows_the_form(project, server, site, visit):
    rows = "".join(f"<li><a href=/{number}>{title}</a>" for number, title in enumerate(EVENTS))
    script = f"<script>document.querySelector('ul').innerHTML = {json.dumps(rows)}</script>"
    site.routes["/events"] = f"<p>{'Welcome to our town. ' * 30}</p><ul>Loading…</ul>{script}"
    project.write("town", town.config(site))
    page = visit(server, "/edit/town")
    press(page, "Point at the page")
    expect(page.frame_locator(".copy iframe").get_by_text(NOTICES[0])).to_be_visible()
    page.get_by_label("Address", exact=True).fill(f"{site.url}/events")
    page.keyboard.press("Tab")
    expect(page.frame_locator(".copy iframe").get_by_text("Welcome")).to_be_visible()
    page.get_by_label("A title").check()
    point_at(page, EVENTS[2])
    expect(titles(page)).to_have_text(EVENTS)
    shown = page.locator(".copy iframe").get_attribute("src")
    page.get_by_text("How it is read").click()
    page.get_by_label("Run the page's scripts").select_option("true")
    expect(page.locator(".copy iframe")).not_to_have_attribute("src", shown)


def test_a_clicked_column_is_in_the_list_and_in_alerts_and_is_repaired(project, server, site, visit):
    page = visit(server)
    paste(page, f"{site.url}/notices")
    press(page, "Point at the page")
    page.get_by_label("Name of the column").fill("office")
    point_at(page, "Education")
    expect(cells(page)).to_have_text(town.OFFICES * 2)
    project.write("library", "kind: watch\nmatch: library")
    press(page, "Save")
    expect(page.locator("tr", has_text=NOTICES[1])).to_contain_text("office: Education")
    project.crawl_here()
    page.goto("/alerts")
    expect(page.locator("ol.rows > li")).to_contain_text("office: Education")
    site.routes["/notices"] = town.notice_board(NOTICES[:6], "post").replace('"office"', '"dept"')
    page.goto("/sources")
    press(page, "Crawl now")
    press(page, "Repair")
    expect(cells(page)).to_have_text((town.OFFICES * 2)[:6])
    press(page, "Accept and save")
    expect(page).to_have_url(re.compile("/boards/"))
