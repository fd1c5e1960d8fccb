"""The zone of times that a site gives without one."""

import pytest

ROWS = "<li><b>A</b><i>2026-03-01 20:42</i><li><b>B</b><i>Sun, 01 Mar 2026 20:42:00</i>"


@pytest.mark.parametrize(
    ("variable", "flags", "key", "hour"),
    [
        ("Asia/Shanghai", [], "", 12),
        ("UTC", ["-s", "HOTSPIDER_TIMEZONE=Asia/Shanghai"], "", 12),
        ("Asia/Shanghai", [], "timezone: UTC", 20),
    ],
)
def test_it_is_the_sources_own_or_else_the_users(project, serve, variable, flags, key, hour):
    site = serve({"/robots.txt": "", "/": ROWS})
    project.write("a", f"url: {site.url}/\ndelay: 0\nrows: li\nfields: {{title: b, published: i}}\n{key}")
    project.env["HOTSPIDER_TIMEZONE"] = variable
    project.crawl("a", *flags)
    assert [entry["published"].hour for entry in project.db.entries.find()] == [hour, hour]


def test_another_zone_is_no_change_of_a_sites_pages(project, serve):
    site = serve({"/robots.txt": "", "/": ROWS})
    project.write(
        "a", f"kind: site\nstart_urls: {site.url}/\ndelay: 0\nrevisit: 1ms\nfields: {{published: i}}"
    )
    project.crawl_here("a")
    project.env["HOTSPIDER_TIMEZONE"] = "Asia/Shanghai"
    assert project.crawl_here("a").tally.visited == {"unchanged": 1}
    assert project.db.pages.find_one()["extra"]["published"].hour == 12
