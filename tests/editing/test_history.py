"""A watched page's history in the dashboard."""

from playwright.sync_api import expect

from tests.sites.pages import page as html


def test_the_history_has_a_chart_and_ignoring_can_be_undone(project, serve, start, visit):
    site = serve({})
    project.write(
        "kettle", f"kind: page\nurl: {site.url}/\ndelay: 0\nfields: {{price: {{css: b, type: number}}}}"
    )

    def crawl(price, views):
        site.routes["/"] = html(title="Kettle", text=f"<b>${price}</b></p><p class=seen>{views} views")
        project.crawl_here("kettle")

    for views, price in enumerate((49.99, 39.99, 49.99)):
        crawl(price, views)
    page = visit(start(allow_private=True), "/history/kettle", viewport={"width": 390, "height": 800})
    expect(page.locator("figure")).to_contain_text("Price: 49.99")
    assert page.locator("figure td").all_text_contents() == ["49.99 ", "39.99 ", "49.99 "]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(page.locator(".ignored")).to_contain_text("1 views → 2 views")

    page.get_by_role("button", name="Tell me of this too").click()
    expect(page.locator(".ignored")).to_contain_text("Never ignored")
    crawl(49.99, 3)
    assert project.db.alerts.find_one({"news": "- 2 views\n+ 3 views"})
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Never ignored")).to_have_count(0)
    assert "never_ignore" not in (project.config_dir / "kettle.yaml").read_text()
