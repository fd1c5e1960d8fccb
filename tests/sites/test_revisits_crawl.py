import itertools
import json
from datetime import timedelta

from hotspider.demo.server import Answer
from hotspider.items import utc_now
from hotspider.storage.page_changes import diff
from tests.fetching.calls import in_turn, robots
from tests.sites.pages import configure, page, sitemap, stored


def tagged(body):
    return lambda hit: Answer(
        body, 304 if hit.headers.get("if-none-match") == '"1"' else 200, headers={"ETag": '"1"'}
    )


def make_due(project):
    project.db.frontier.update_many({}, {"$set": {"due": utc_now() - timedelta(seconds=1)}})


def exported(project, *arguments):
    project.crawl("site", "-O", "out.jsonl", *arguments)
    return [json.loads(line) for line in (project.folder / "out.jsonl").read_text().splitlines()]


def test_once_exports_everything_and_due_only_what_changed(serve, project):
    counter = itertools.count()
    site = serve(
        {"/": tagged(page("/news", "/same")), "/same": page(), "/news": lambda hit: page(text=next(counter))}
    )
    configure(project, site)
    project.crawl_here("site")
    before = stored(project, "changed_at")
    items = exported(project)
    assert sorted(item["url"] for item in items) == [site.url + path for path in ("/", "/news", "/same")]
    assert items[0].keys() >= {"source", "url", "title", "text", "depth", "fetched_at", "extra"}
    assert [path for path, at in stored(project, "changed_at").items() if at != before[path]] == ["/news"]
    assert stored(project, "fetched_at")["/"] > before["/"]
    make_due(project)
    assert [item["url"] for item in exported(project, "-a", "mode=due")] == [f"{site.url}/news"]


def test_due_fetches_nothing_before_its_time(serve, project):
    site = serve({"/": page()})
    configure(project, site)
    assert [project.crawl_here("site", mode="due").exit_status() for _ in range(2)] == [0, 0]
    assert site.targets() == ["/"]


def test_only_extracted_content_counts_and_the_history_is_bounded(serve, project):
    tokens, prices = itertools.count(), iter([1, 1, 2, 3, 4])

    def shop(hit):
        return page(
            text=f"Price {next(prices)}<p class=clock>{next(tokens)}<script>t={next(tokens)}</script>"
        )

    configure(project, serve({"/": shop}), changes="{ignore: [.clock], keep: 2}")
    outcomes = [next(iter(project.crawl_here("site").tally.visited)) for _ in range(5)]
    assert outcomes == ["new", "unchanged", "changed", "changed", "changed"]
    diffs = [change["diff"] for change in stored(project, "changes")["/"]]
    assert diffs == [" A page\n-Price 2\n+Price 3", " A page\n-Price 3\n+Price 4"]
    assert "+Price 4" in project.hotspider("changes", "price").stdout


def test_editing_the_extraction_discards_validators_and_is_no_change(serve, project):
    site = serve({"/": tagged(page(text="Hello"))})
    configure(project, site)
    project.crawl_here("site")
    before = stored(project, "changed_at")
    configure(project, site, fields="{greeting: p}")
    project.crawl_here("site", mode="due")
    assert stored(project, "extra") == {"/": {"greeting": "Hello"}}
    assert (stored(project, "changed_at"), stored(project, "changes")) == (before, {"/": None})


def test_an_edit_of_the_scope_finds_the_new_links_and_hides_no_change(serve, project):
    site = serve(
        {"/": tagged(page("/a", "/b")), "/a": in_turn(page(text="old"), page(text="new")), "/b": page()}
    )
    configure(project, site, deny="/b")
    project.crawl_here("site")
    configure(project, site)
    assert project.crawl_here("site", mode="due").tally.visited == {"unchanged": 1, "changed": 1, "new": 1}


def test_a_page_that_is_gone_keeps_its_content_and_can_come_back(serve, project):
    site = serve({"/": in_turn(page(text="Last words"), Answer(status=410), page(text="Last words"))})
    configure(project, site)
    states = [(project.crawl_here("site"), project.db.pages.find_one())[1] for _ in range(3)]
    assert [(one["gone"], one["status"], one["text"]) for one in states] == [
        (False, 200, "Last words"),
        (True, 410, "Last words"),
        (False, 200, "Last words"),
    ]


def test_errors_back_off_and_teach_nothing(serve, project):
    site = serve({"/": in_turn(page(), Answer(status=403))})
    configure(project, site)
    project.crawl_here("site")
    project.crawl_here("site")
    for _ in range(2):
        project.crawl_here("site", mode="due")
    assert len(site.targets()) == 3
    record = project.db.frontier.find_one()
    assert (record["failures"], record.get("history")) == (2, None)
    assert record["due"] > utc_now() + timedelta(hours=1)


def test_changefreq_sets_the_first_interval_and_a_newer_lastmod_makes_a_page_due(serve, project):
    def listing(day):
        return sitemap(
            {"loc": "/a", "lastmod": day, "changefreq": "weekly"}, {"loc": "/b", "lastmod": "2020-01-01"}
        )

    maps = in_turn(listing("2020-01-01"), listing("2020-02-02"), listing("2020-03-03"))
    site = serve({"/robots.txt": robots("Sitemap: /map"), "/map": maps, "*": page()})
    configure(project, site)

    def visits_after_the_sitemap_is_read():
        project.db.frontier.update_one({"is_sitemap": True}, {"$set": {"due": utc_now()}})
        site.hits.clear()
        project.crawl_here("site", mode="due")
        return site.targets()

    project.crawl_here("site")
    assert project.db.frontier.find_one({"url": f"{site.url}/a"})["interval"] == 7 * 86400
    assert visits_after_the_sitemap_is_read() == ["/map", "/a"]
    project.db.sites.update_one({}, {"$set": {"sums.claims": 50}})  # none of which came true
    assert visits_after_the_sitemap_is_read() == ["/map"]


def test_a_changing_page_is_visited_more_often_and_intervals_survive_a_restart(serve, project):
    counter = itertools.count()
    site = serve({"/": page("/busy"), "/busy": lambda hit: page(text=next(counter))})
    configure(project, site, revisit="{initial: 0.5s, min: 0.1s, max: 60s}")
    project.crawl_here("site", mode="forever", until=lambda: site.targets().count("/busy") >= 20)
    assert site.targets().count("/busy") >= 2.5 * site.targets().count("/")

    def records():
        return {one["url"].removeprefix(site.url): one for one in project.db.frontier.find()}

    before = records()
    project.crawl_here("site", mode="due")
    after = records()
    assert after["/"]["interval"] >= before["/"]["interval"] > 3 * after["/busy"]["interval"]
    (health,) = project.json("status")
    assert (health["status"], health["size"]) == ("ok", 2)
    assert 0 < health["freshness"] < 1


def test_a_diff_finds_a_change_at_the_end_of_a_long_page():
    lines = [f"line {n}" for n in range(50_000)]
    assert diff("\n".join(lines), "\n".join([*lines[:-1], "new"])) == " line 49998\n-line 49999\n+new"
