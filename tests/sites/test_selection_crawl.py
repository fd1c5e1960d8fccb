import gzip
import time

from hotspider.demo.server import Answer
from tests.fetching.calls import gaps, in_turn, robots
from tests.sites.pages import configure, page, sitemap, stored


def test_a_site_is_crawled_shallow_first_and_each_page_once(serve, project):
    other = serve()
    spellings = ("/a#top", "/x/../a", "/a?utm_source=feed", "/%61")
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
            "/": page(
                "/a", "/b?y=2&x=1", other.url, "/private", "/logo.png", "/admin", "file:///etc/hostname"
            ),
            "/a": page("/deep", "/b?x=1&y=2", title="热点", text="Some words"),
            "/b": page(*spellings),
            "/deep": page("/"),
        }
    )
    configure(project, site, deny="[admin]")
    spider = project.crawl_here("site")
    assert site.targets()[0] == "/"
    assert sorted(site.targets()[1:3]) == ["/a", "/b?y=2&x=1"]
    assert site.targets()[3:] == ["/deep"]
    assert other.hits == []
    assert stored(project) == {"/": 0, "/a": 1, "/b?y=2&x=1": 1, "/deep": 2}
    assert stored(project, "title")["/a"] == "热点"
    assert "Some words" in stored(project, "text")["/a"]
    assert spider.tally.skipped == {"off-site": 1, "file type": 1, "denied": 1, "forbidden by robots.txt": 1}


def test_crawl_delay_paces_a_site_without_long_gaps(serve, project):
    site = serve(
        {"/robots.txt": robots("User-agent: *\nCrawl-delay: 0.25"), "*": page("/1", "/2", "/3", "/4")}
    )
    configure(project, site, concurrency=8)
    project.crawl_here("site")
    assert len(site.hits) == 6
    assert min(gaps(site)) >= 0.25
    assert max(gaps(site)) < 4  # the engine's own heartbeat would make it 5


def test_max_depth_counts_the_shortest_path_whatever_arrives_first(serve, project):
    def slow(hit):
        deadline = time.monotonic() + 20
        while "/join" not in site.targets() and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(0.3)
        return page("/join")

    routes = {"/": page("/slow", "/a"), "/slow": slow, "/a": page("/b"), "/b": page("/join")}
    site = serve({**routes, "/join": page("/leaf"), "/leaf": page("/beyond")})
    configure(project, site, max_depth=3, concurrency=4)
    project.crawl_here("site")
    assert stored(project) == {"/": 0, "/slow": 1, "/a": 1, "/b": 2, "/join": 2, "/leaf": 3}
    assert len(site.targets()) == 6


def test_max_pages_counts_the_store_and_can_be_raised(serve, project):
    site = serve({"/0": Answer(status=404), "*": page(*(f"/{n}" for n in range(30)))})
    for limit in (7, 7, 12):
        configure(project, site, max_pages=limit, concurrency=8)
        project.crawl_here("site")
        assert len(stored(project)) == limit
        assert len(set(site.targets()) - {"/0"}) == limit


def test_ascend_visits_the_parent_paths(serve, project):
    site = serve({"*": page()})
    configure(project, start_urls=[f"{site.url}/hamster/monkey/page.html"], ascend=True)
    project.crawl_here("site")
    assert sorted(site.targets()) == ["/", "/hamster/", "/hamster/monkey/", "/hamster/monkey/page.html"]


def test_redirects_are_checked_and_their_targets_fetched_once(serve, project):
    other = serve()
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
            "/": page("/dir", "/dir/", "/flaky", "/away", "/sneaky"),
            "/dir": Answer.redirect("/dir/", 301),
            "/dir/": page(),
            "/flaky": in_turn(Answer(status=503, headers={"Retry-After": "0"}), Answer.redirect("/dir/")),
            "/away": in_turn(Answer(status=500), Answer.redirect(other.url)),
            "/sneaky": Answer.redirect("/private"),
        }
    )
    configure(project, site)
    project.crawl_here("site")
    assert stored(project) == {"/": 0, "/dir/": 1}
    assert site.targets().count("/dir/") == 1
    assert "/private" not in site.targets()
    assert other.hits == []


def test_cookie_redirects_arrive_and_true_loops_fail(serve, project):
    def behind_cookie(name, detour):
        return lambda hit: page() if name in hit.headers.get("cookie", "") else detour

    site = serve(
        {
            "/": page("/self", "/round", "/loop", "/ping"),
            "/self": behind_cookie(
                "one", Answer(status=302, headers={"Location": "/self", "Set-Cookie": "one=1"})
            ),
            "/round": behind_cookie("two", Answer.redirect("/door")),
            "/door": Answer(status=302, headers={"Location": "/round", "Set-Cookie": "two=1"}),
            "/loop": Answer.redirect("/loop"),
            "/ping": Answer.redirect("/pong"),
            "/pong": Answer.redirect("/ping"),
        }
    )
    configure(project, site)
    spider = project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/round", "/self"]
    assert spider.tally.visited["failed"] == 2


def test_canonical_and_noindex_pages_are_followed_but_not_stored(serve, project):
    def canonical(path):
        return f'<link rel="canonical" href="{path}">'

    site = serve(
        {
            "/": page("/copy", "/hidden", "/yin"),
            "/copy": page(head=canonical("/original")),
            "/original": page(head=canonical("/original")),
            "/hidden": Answer(page("/found"), headers={"X-Robots-Tag": "noindex"}),
            "/found": page("/never", head='<meta name="robots" content="nofollow">'),
            "/yin": page(head=canonical("/yang")),
            "/yang": page(head=canonical("/yin")),
        }
    )
    configure(project, site)
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/found", "/original", "/yang"]


def test_head_is_asked_only_where_the_url_does_not_tell(serve, project):
    site = serve(
        {
            "/": page("/about", "/data.xyz", "/download/page", "/surprise"),
            "/about": page(),
            "/data.xyz": Answer(b"\0", type="application/octet-stream"),
            "/download/page": lambda hit: Answer(status=405) if hit.method == "HEAD" else page(),
            "/surprise": Answer(b"\0", type="video/mp4"),
        }
    )
    configure(project, site)
    spider = project.crawl_here("site")
    asked = {(hit.method, hit.path) for hit in site.hits}
    assert {
        ("GET", "/about"),
        ("HEAD", "/data.xyz"),
        ("HEAD", "/download/page"),
        ("GET", "/download/page"),
    } <= asked
    assert ("GET", "/data.xyz") not in asked
    assert sorted(stored(project)) == ["/", "/about", "/download/page"]
    assert spider.tally.skipped["wrong type"] == 2


def test_sitemaps_are_found_nested_and_order_the_crawl(serve, project):
    ranked = sitemap({"loc": "/low", "priority": 0.1}, "/1374", {"loc": "/high", "priority": 1})
    site = serve(
        {
            "/robots.txt": robots("Sitemap: /sitemap.xml.gz"),
            "/sitemap.xml.gz": gzip.compress(sitemap("/s.xml?from=1", "/empty", kind="sitemap").encode()),
            "/s.xml?from=1": ranked,
            "/empty": "",
            "/": page("/linked"),
            "*": page(),
        }
    )
    configure(project, site)
    project.crawl_here("site")
    assert site.targets()[3:] == ["/", "/high", "/1374", "/low", "/linked"]
    assert stored(project)["/low"] == 0


def test_sitemap_indexes_cannot_nest_for_ever(serve, project):
    site = serve({"/": page(), "/index": lambda hit: sitemap(f"/index?n={len(site.hits)}", kind="sitemap")})
    configure(project, site, sitemaps=[f"{site.url}/index"])
    assert project.crawl_here("site").tally.skipped == {"sitemap nested too deep": 1}
    assert len(site.targets()) == 7


def test_a_repeating_path_stops_by_itself_and_is_reported(serve, project):
    site = serve({"*": page("more/")})
    configure(project, site)
    assert project.crawl_here("site").tally.skipped == {"repeating path": 1}


def test_focus_fetches_the_promising_links_first(serve, project):
    site = serve({"/": page("/cats", "/dogs", "/hamster-care", "/fish"), "*": page()})
    configure(project, site, focus="{keywords: [hamster]}")
    project.crawl_here("site")
    assert site.targets()[1] == "/hamster-care"


def test_a_host_that_never_answers_starves_no_other(serve, project):
    links = page(*(f"/{n}" for n in range(100)))
    stuck, quick = (
        serve({"/": links, "/robots.txt": "", "*": lambda hit: time.sleep(20) or ""}),
        serve({"*": links}),
    )
    configure(project, stuck, quick, concurrency=64)
    project.crawl_here("site", until=lambda: len(quick.targets()) == 101)
    assert project.db.frontier.count_documents({"outcome": "failed"}) == 0


def test_a_site_that_cannot_be_read_fails_with_the_cause_and_is_due_in_the_next_run(serve, project):
    site = serve({"/robots.txt": in_turn(robots("", status=503), robots("")), "/": page()})
    configure(project, site)
    assert project.crawl_here("site").exit_status() == 1
    assert site.targets() == []
    assert project.db.sources.find_one({"_id": "site"})["cause"] == "robots_unavailable"
    assert project.crawl_here("site", mode="due").exit_status() == 0
    assert stored(project) == {"/": 0}
