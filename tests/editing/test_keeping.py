"""Saving, deleting and signing out hold no surprise for someone who has only the dashboard."""

import re

import pytest
from playwright.sync_api import expect

from hotspider.demo.server import Answer
from tests.editing import town
from tests.editing.chromium import paste, press, titles


def row_of(page, name):
    return page.get_by_role("group", name=name)


@pytest.mark.parametrize("is_deleted", [True, False])
def test_waiting_alerts_are_given_up(project, server, site, serve, visit, is_deleted):
    hook = serve({"*": Answer("no", status=500)})
    project.write("town", town.config(site))
    project.write("school", f"kind: watch\ntitle: Schools\nmatch: school\nnotify: {hook.url}/s3cret")
    project.crawl_here()
    page = visit(server, "/alerts")
    expect(page.locator(".notice.bad")).to_contain_text("Webhook is not taking the alerts of Schools")
    if is_deleted:
        press(page, "Delete")
        expect(page.locator(".notice.bad")).to_contain_text("Alerts of Schools wait")
    assert page.goto("/sources").status == 200
    expect(page.locator(".health")).to_contain_text("Some of its alerts are waiting")
    page.goto("/alerts")
    press(page, "Give them up")
    expect(page.locator(".notice.bad")).to_have_count(0)
    assert project.db.alerts.count_documents({"unsent": True}) == 0 < project.db.alerts.count_documents({})


def test_a_watch_is_saved_only_as_it_was_meant(project, server, visit, files):
    page = visit(server, "/add/watch")
    press(page, "Save")
    expect(page.locator("#faults")).to_contain_text("Type a keyword")
    page.get_by_label("Keywords to look for").fill("小学；停车")
    page.get_by_label("Add a channel").select_option("ntfy")
    press(page, "Save")
    expect(page.locator("#faults")).to_contain_text("has no address yet")
    assert files() == {}
    page.get_by_label("Add a channel").select_option("")
    press(page, "Save")
    expect(page.get_by_text("Saved 小学")).to_be_visible()
    assert "any: [小学, 停车]" in (project.config_dir / "小学_停车.yaml").read_text()
    page.goto("/add/watch")
    page.get_by_label("Tell me of every new entry").check()
    press(page, "Save")
    expect(page.get_by_text("Saved unnamed")).to_be_visible()


def test_a_mistake_names_its_box_and_a_time_needs_a_unit(project, server, site, visit):
    file = project.write("town", town.config(site))
    page = visit(server, "/edit/town")
    for typed, said in (("5", "5m for minutes"), ("often", "needs a length of time")):
        page.get_by_label("Visit every").fill(typed)
        press(page, "Save")
        expect(page.locator("#faults")).to_contain_text(re.compile(f"Visit every.*{said}", re.DOTALL))
    assert file.read_text() == town.config(site)


def test_a_deleted_source_can_be_brought_back_and_leaves_nothing_to_a_new_one(project, server, site, visit):
    project.write("millbrook_notices", town.config(site) + "title: Our town")
    project.write("school", "kind: watch\ntitle: Schools\nmatch: school\nsources: millbrook_notices")
    project.crawl_here()
    page = visit(server, "/sources")

    def delete():
        press(row_of(page, "Our town"), "Delete")
        expect(page.locator("main")).to_contain_text(re.compile("These watches use it.*Schools", re.DOTALL))
        press(page, "Delete")
        expect(page.get_by_text("Deleted Our town")).to_be_visible()

    delete()
    page.goto("/alerts")
    expect(page.locator(".silence")).to_contain_text("Schools can tell you nothing")
    page.goto("/sources")
    page.locator("#deleted summary").click()
    press(page, "Bring back")
    delete()
    paste(page, f"{site.url}/notices")
    expect(titles(page)).to_have_text(town.NOTICES)
    page.get_by_text("More", exact=True).click()
    page.get_by_label("File name").fill("millbrook_notices")
    press(page, "Save")
    expect(page.locator("#faults")).to_contain_text("is in Deleted")
    page.get_by_label("File name").fill("")
    press(page, "Save")
    expect(page).to_have_url(re.compile("/boards/millbrook_notices_2"))
    page.goto("/sources")
    page.locator("#deleted summary").click()
    press(page, "Delete for good")
    expect(page.get_by_text("cannot be undone")).to_be_visible()
    press(page, "Delete for good")
    expect(page.locator(".health")).to_be_visible()
    expect(page.locator("#deleted")).to_have_count(0)
    assert project.db.snapshots.distinct("source") == ["millbrook_notices_2"]


def test_a_failing_source_is_told_of_in_plain_words_of_the_readers_language(project, server, site, visit):
    site.routes["/notices"] = Answer("no", status=403)
    project.write("town", town.config(site) + "title: 镇公告")
    project.write("school", "kind: watch\ntitle: 学校\nmatch: school")
    for _ in range(3):
        project.crawl_here()
    page = visit(server, locale="zh-CN")
    for path in ("/", "/alerts"):
        page.goto(path)
        expect(page.locator(".silence")).to_contain_text("“学校”可能漏掉消息：无法读取“镇公告”")
    expect(page.locator("ol.rows > li h2")).to_have_text("无法读取“镇公告”。")
    for path, part in (("/alerts", "main"), ("/sources", ".health .reason")):
        page.goto(path)
        shown = " ".join(page.locator(part).all_inner_texts())
        assert "网站拒绝了" in shown and set(re.findall("[a-z_]{3,}", shown)) == {"hotspider"}


def test_a_copied_cookie_ends_with_its_sign_out_and_no_other_does(start, visit):
    server = start(token="the-read-token", edit_token="the-edit-token")
    leaving, staying = (visit(server, "/sources") for _ in range(2))
    for page in (leaving, staying):
        page.get_by_label("Token").fill("the-edit-token")
        press(page, "Sign in")
        expect(page.get_by_role("link", name="Add a source")).to_be_visible()
    copied, kept = (
        {"Cookie": f"hotspider={one.context.cookies()[0]['value']}"} for one in (leaving, staying)
    )
    assert server.ask("GET", "/add/source", None, copied).status_code == 200
    press(leaving, "Sign out")
    expect(leaving.get_by_label("Token")).to_be_visible()
    for one in (server, start(token="the-read-token", edit_token="the-edit-token")):
        assert [one.ask("GET", "/add/source", None, cookie).status_code for cookie in (copied, kept)] == [
            401,
            200,
        ]
