"""Sources and watches are added, mended and removed in Chromium, through the pages alone."""

import json
import re

import yaml
from playwright.sync_api import expect

from hotspider.demo.server import Answer
from tests.editing import town
from tests.editing.chromium import paste, point_at, press, titles
from tests.editing.town import EVENTS, NOTICES
from tests.project import wait_until
from tests.web.server import Server


def test_from_an_empty_installation_to_a_first_alert(project, serve, site, visit):
    hook = serve({"*": Answer.json({})})
    process = project.start("hotspider", "serve", "--crawl", "--edit", "--allow-private", "--port", 0)
    url = wait_until(lambda: re.search(r"Serving on (\S+)/", process.log.read_text()))[1]
    page = visit(Server(url))
    expect(page.locator("main")).to_contain_text(re.compile("hotspider demo.*hotspider import", re.DOTALL))
    page.get_by_role("link", name="Add a source").click()
    page.get_by_label("Address").fill(f"{site.url}/notices")
    press(page, "Show me")
    expect(titles(page)).to_have_text(NOTICES)
    press(page, "Save")
    expect(page).to_have_url(re.compile("/boards/millbrook_notices"))
    expect(page.locator("tbody")).to_contain_text(NOTICES[0])

    page.get_by_role("link", name="Tell me when").click()
    page.get_by_label("Keywords to look for").press_sequentially("school")
    expect(page.locator("#preview")).to_contain_text("matched 2 times in the last week")
    page.get_by_label("Add a channel").select_option("other")
    page.get_by_label("Webhook address").fill(f"{hook.url}/s3cret")
    press(page, "Send a test")
    expect(page.locator("#tested")).to_contain_text("The test was sent")
    assert b"test message" in hook.hits[0].body
    press(page, "Save")
    expect(page.get_by_text("Saved school")).to_be_visible()
    wait_until(lambda: any(b"Mill Lane School" in hit.body for hit in hook.hits))
    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_role("checkbox", name="Webhook")).to_be_checked()
    assert "s3cret" not in page.content()
    assert "Traceback" not in process.log.read_text()


def test_another_list_is_chosen_or_pointed_at_and_a_column_is_named(project, server, site, visit):
    page = visit(server)
    paste(page, f"{site.url}/notices")
    expect(titles(page)).to_have_text(NOTICES)
    if not page.locator(".others").is_visible():
        page.get_by_text("lists on this page").click()
    page.get_by_role("button", name=EVENTS[0]).click()
    expect(titles(page)).to_have_text(EVENTS)
    press(page, "Point at the page")
    page.get_by_label("A title").check()
    point_at(page, NOTICES[2])
    expect(titles(page)).to_have_text(NOTICES)
    expect(page.frame_locator(".copy iframe").locator("[data-chosen]")).to_have_count(len(NOTICES))
    page.get_by_label("Name of the column").fill("部门")
    point_at(page, EVENTS[0])
    expect(page.locator("#faults")).to_contain_text("outside the rows")
    point_at(page, "Education")
    expect(page.locator("#preview")).to_contain_text("Leisure")
    page.get_by_label("Name", exact=True).fill("Town")
    press(page, "Save")
    expect(page).to_have_url(re.compile("/boards/town"))
    assert project.db.snapshots.find_one()["entries"][7]["extra"]["部门"] == "Leisure"
    assert site.targets().count("/notices") == 2  # once for all the attempts, and once by the crawl


def test_a_page_with_no_list_to_find_is_shown_for_pointing_and_runs_nothing(server, serve, visit):
    elsewhere = serve({"*": "x"})
    attack = "top.document.title='run'"
    site = serve(
        {
            "/": f"""<meta http-equiv="refresh" content="0;url={elsewhere.url}"><base href="{elsewhere.url}">
            <style>@import "{elsewhere.url}/a"; p {{ background: url({elsewhere.url}/b) }}</style>
            <img src="{elsewhere.url}/c" onerror="{attack}"><svg onload="{attack}"></svg>
            <iframe srcdoc="<script>{attack}</script>"></iframe><p>&lt;script>{attack}&lt;/script></p>
            <div class="n"><b><a href="javascript:{attack}" onclick="{attack}">Closed</a></b> today</div>
            <div class="n"><b><a href="/2">Open</a></b> tomorrow</div>"""
        }
    )
    page = visit(server)
    paste(page, site.url)
    point_at(page, "Closed")
    expect(titles(page)).to_have_text(["Closed", "Open"])
    source = page.locator(".copy iframe").get_attribute("src")
    assert server.get(source).headers["content-security-policy"].startswith("sandbox allow-same-origin;")
    alone = visit(server, source)
    assert alone.locator("script, iframe, svg, base, [onclick], [onerror], [src]").count() == 0
    assert "run" not in page.title() + alone.title()


def test_a_page_that_scripts_fill_and_a_json_answer_are_steered_too(server, serve, visit):
    data = {"notices": [{"title": one} for one in NOTICES], "events": [{"title": one} for one in EVENTS]}
    script = f"<body><script>document.write({json.dumps(town.notice_board())})</script>"
    site = serve({"/data": Answer.json(data), "/": script})
    page = visit(server)
    paste(page, f"{site.url}/data")
    press(page, "Point at the page")
    page.get_by_label("Or type its text").fill(EVENTS[1])
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(EVENTS)
    paste(page, site.url)
    press(page, "Point at the page")
    page.get_by_label("A title").check()
    point_at(page, EVENTS[1])
    expect(titles(page)).to_have_text(EVENTS)


def test_a_feed_and_a_whole_site_are_added(project, server, site, visit):
    items = "".join(f"<item><title>{title}</title></item>" for title in EVENTS)
    site.routes["/rss"] = Answer(
        f"<rss><channel><title>Events</title>{items}</channel></rss>", type="text/xml"
    )
    page = visit(server)
    paste(page, f"{site.url}/rss")
    expect(titles(page)).to_have_text(EVENTS)
    press(page, "Save")
    expect(page).to_have_url(re.compile("/boards/events"))
    page.goto("/add/source")
    page.get_by_label("Address").fill(f"{site.url}/notices")
    page.get_by_label("The whole site").check()
    press(page, "Show me")
    expect(page.locator("#preview")).to_contain_text("Millbrook notices")
    press(page, "Save")
    assert wait_until(project.db.pages.find_one)["title"] == "Millbrook notices"


def test_a_failing_source_is_repaired_turned_off_deleted_and_brought_back(project, server, site, visit):
    file = project.write("town", f"# Our town\n{town.config(site)}min_rows: 3  # a quiet week\n")
    page = visit(server, "/sources")
    press(page, "Crawl now")
    expect(page.locator(".health")).to_contain_text("working")
    assert server.preview(town.config(site)).ok  # which is kept, and must not be what the repair reads
    site.routes["/notices"] = town.notice_board(row="post")
    press(page, "Crawl now")
    press(page, "Repair")
    expect(page.locator(".proposal del")).to_have_text("-rows: li.notice")
    expect(titles(page)).to_have_text(NOTICES)
    assert "li.notice" in file.read_text()
    press(page, "Accept and save")
    expect(page).to_have_url(re.compile("/boards/town"))
    assert file.read_text() == f"# Our town\n{town.config(site)}min_rows: 3  # a quiet week\n".replace(
        "li.notice", "li.post"
    )
    page.goto("/sources")
    press(page, "Turn off")
    expect(page.get_by_role("button", name="Turn on").first).to_be_visible()
    saved = file.read_text()
    press(page, "Delete")
    expect(page.get_by_text("No sources yet")).to_be_visible()
    assert not file.exists()
    press(page, "Undo")
    expect(page.locator(".health")).to_be_visible()
    assert file.read_text() == saved and "enabled: false" in saved


def test_yaml_shows_a_mistake_at_its_line_and_a_changed_file_is_not_overwritten(project, server, site, visit):
    file = project.write("town", town.config(site))
    page = visit(server, "/edit/town")
    page.get_by_label("Name", exact=True).fill("Town: news")
    press(page, "Edit as YAML")
    box = page.get_by_label("YAML")
    expect(box).to_have_value(town.config(site) + "title: 'Town: news'\n")
    box.fill(town.config(site).replace("rows:", "rwos:"))
    expect(page.locator("#faults")).to_contain_text("Did you mean rows?")
    press(page, "Line 3")
    assert box.evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)") == "rwos: li.notice"
    box.fill(town.config(site) + "limit: 2")
    expect(titles(page)).to_have_text(NOTICES[:2])
    file.write_text(theirs := town.config(site) + "limit: 5")
    press(page, "Save")
    expect(page.locator("#faults")).to_contain_text("has changed since you opened it")
    assert file.read_text() == theirs


def test_a_watch_is_edited_and_removed_in_chinese_on_a_phone(project, server, site, visit):
    project.write("town", town.config(site))
    text = "kind: watch\nmatch: 学校  # 孩子的\nnotify:\n  - json://127.0.0.1:1/a,b?to=x  # 家里\n  - json://127.0.0.1:1/c\n"
    file = project.write("school", text)
    page = visit(server, "/alerts", locale="zh-CN", viewport={"width": 360, "height": 700}, has_touch=True)
    page.get_by_role("link", name="编辑").click()
    page.get_by_label("关键词").first.fill("学校，幼儿园")
    page.get_by_text("缩小范围").click()
    page.get_by_label("不能含有这些词").fill("驾校")
    page.get_by_label("Webhook 2").uncheck()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    press(page, "保存")
    expect(page.get_by_text("已保存")).to_be_visible()
    assert file.read_text() == (
        "kind: watch\nmatch: {any: [学校, 幼儿园], none: [驾校]}  # 孩子的\n"
        'notify: ["json://127.0.0.1:1/a,b?to=x"]\n'
    ).replace("notify", "# 家里\nnotify")
    press(page, "删除")
    expect(page.get_by_text("还没有关注")).to_be_visible()
    for path in ("/", "/sources", "/add/source", "/edit/town"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    press(page, "在网页上点选")
    page.locator("[value=title]").check()
    point_at(page, EVENTS[0])
    expect(titles(page)).to_have_text(EVENTS)


def test_the_form_sets_a_watchs_keys_and_two_channels(project, server, serve, visit):
    robot = serve({"/robot/send": Answer.json({"errcode": 310000, "errmsg": "sign not match"}), "*": "ok"})
    page = visit(server, "/add/watch")
    for summary in page.locator("#draft summary").all():
        summary.click()
    for label, text in {
        "Keywords to look for": "US, 996",
        "Column": "price",
        "Value": "20",
        "When one of these columns changes": "price",
        "Again when a story reaches this rank": "3, 1",
        "Quiet hours": "23:00-07:00",
        "Wording of each alert": "{{ title }} {{ url }}",
        "Folder": "plans",
        "File name": "prices",
    }.items():
        page.get_by_label(re.compile(rf"^\s*{label}\b")).first.fill(text)
    page.get_by_label("Tell capitals").check()
    page.get_by_label("Add a channel").select_option("dingtalk")
    page.get_by_label("Webhook address").fill(signed := f"{robot.url}/robot/send?access_token=abc123")
    page.get_by_label("Signing secret").fill("SECabc")
    press(page, "Another channel")
    page.get_by_label("Add a channel").last.select_option("other")
    page.get_by_label("Webhook address").last.fill(robot.url)
    press(page, "Send a test")
    expect(page.locator("#tested .notice")).to_contain_text(["sign not match", "The test was sent"])
    assert "sign" in robot.hits[0].query
    press(page, "Save")
    expect(page.get_by_text("Saved prices")).to_be_visible()
    assert yaml.safe_load((project.config_dir / "prices.yaml").read_text()) == {
        "kind": "watch",
        "match": {"any": ["US", 996], "case": True, "where": [{"field": "price", "max": 20}]},
        "changed": ["price"],
        "escalate": {"max_rank": [3, 1]},
        "quiet_hours": "23:00-07:00",
        "message": "{{ title }} {{ url }}",
        "download": {"to": f"{project.options.data_dir}/downloads/plans"},
        "notify": [f"{signed}&secret=SECabc", robot.url],
    }


def test_a_degraded_source_is_repaired_too(project, server, site, visit):
    project.write("town", town.config(site).replace("url: a::", "url: a.gone::"))
    page = visit(server, "/sources")
    press(page, "Crawl now")
    expect(page.locator(".health")).to_contain_text("degraded")
    press(page, "Repair")
    expect(page.locator(".proposal ins")).to_contain_text("url: a::attr(href)")


def test_the_first_list_appears_by_itself(project, start, site, visit):
    project.write("town", town.config(site))
    page = visit(start(crawl=True))
    expect(page.get_by_text("Fetching 1 list")).to_be_visible()
    project.crawl_here()
    expect(page.get_by_role("link", name=NOTICES[0])).to_be_visible()


def test_each_token_signs_in_to_what_it_allows(project, start, visit):
    project.write("school", "kind: watch\nmatch: school")
    server = start(token="read+only/token=", edit_token="the-edit-token")
    page = visit(server, "/alerts?watch=school")
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not this server's token")
    page.get_by_label("Token").fill("read+only/token=")
    press(page, "Sign in")
    expect(page).to_have_url(re.compile(r"/alerts\?watch=school$"))
    expect(page.get_by_role("link", name="Add a watch")).to_have_count(0)
    feed = page.get_by_role("link", name="Subscribe").get_attribute("href")
    assert server.get(feed).status_code == 200
    page.get_by_role("link", name="Sign in to edit").click()
    page.get_by_label("Token").fill("the-edit-token")
    press(page, "Sign in")
    press(page, "Turn off")
    expect(page.get_by_role("button", name="Turn on")).to_be_visible()
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_another_sites_page_changes_nothing(project, start, serve, browser, files):
    project.write("school", "kind: watch\nmatch: school")
    before, server = files(), start()
    site = serve(
        {"/": f'<form method="post" action="{server.url}/edit/school/delete"><button>Win</button></form>'}
    )
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site.url)
        put = "url => fetch(url, {method: 'PUT', body: 'kind: watch'}).then(() => 'sent', () => 'refused')"
        assert page.evaluate(put, f"{server.url}/api/v1/configs/school") == "refused"
        press(page, "Win")
        expect(page.locator("body")).to_contain_text("another site")
    assert files() == before
