import time
from datetime import timedelta

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.demo.server import Answer
from hotspider.items import utc_now
from hotspider.sites.run import SiteRun, Tally
from hotspider.sites.timetable import Timetable
from tests.fetching.calls import hang_up, in_turn, robots
from tests.sites.pages import configure, page, sitemap, stored


def canonical(path):
    return page(head=f'<link rel="canonical" href="{path}">')


@pytest.mark.parametrize("order", [1, -1])
def test_a_page_whose_canonical_url_is_no_page_is_stored_itself(serve, project, order):
    targets = {"/a": "/missing", "/b": "/private", "/c": "/c/", "/d": "/broken"}
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
            "/": page(*[*targets, *targets.values()][::order]),
            **{path: canonical(target) for path, target in targets.items()},
            "/c/": Answer.redirect("/c"),
            "/broken": Answer(status=403),
        }
    )
    configure(project, site)
    project.crawl_here("site")
    assert stored(project, "gone") == dict.fromkeys(["/", *targets], False)
    site.hits.clear()
    project.crawl_here("site")
    assert stored(project, "gone") == dict.fromkeys(["/", *targets], False)
    assert len(site.targets()) == len(set(site.targets()))


@pytest.mark.parametrize("refuse", [hang_up, lambda hit: time.sleep(3) or ""])
def test_a_head_that_gets_no_answer_leads_to_the_get(serve, project, refuse):
    site = serve(
        {"/": page("/download"), "/download": lambda hit: refuse(hit) if hit.method == "HEAD" else page()}
    )
    configure(project, site, timeout=1)
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/download"]


def test_a_204_or_an_unasked_304_is_no_content_and_no_sign_of_life(serve, project):
    site = serve(
        {
            "/": page("/emptied", "/stale", "/never"),
            "/emptied": in_turn(page(text="Kept"), Answer(status=204)),
            "/stale": in_turn(page(text="Kept"), Answer(status=304)),
            "/never": Answer(status=204),
        }
    )
    configure(project, site)
    project.crawl_here("site")
    assert project.crawl_here("site").tally.visited == {"unchanged": 1, "gone": 1, "failed": 1}
    assert stored(project, "text") == {"/": "link link link", "/emptied": "Kept", "/stale": "Kept"}


def test_a_url_with_a_login_is_put_off_with_its_host(serve, project):
    site = serve({"/robots.txt": Answer(status=500)})
    configure(project, start_urls=site.url.replace("//", "//ann:pw@"))
    began = time.monotonic()
    spider = project.crawl_here("site", until=lambda: time.monotonic() > began + 10)
    assert spider.crawler.stats.get_value("finish_reason") == "finished"


def test_what_was_read_before_a_host_is_put_off_is_not_fetched_again(serve, project):
    stay_away = Answer(status=429, headers={"Retry-After": "3600"})
    site = serve({"/": page("/a", "/b", "/c", "/d"), "/a": page(), "/robots.txt": "", "*": stay_away})
    configure(project, site)
    project.crawl_here("site")
    assert project.db.frontier.count_documents({"is_stored": True}) == len(stored(project)) == 2


def test_a_dead_sitemap_entry_alone_does_not_make_the_site_fail(serve, project):
    site = serve({"/": page(), "/map": sitemap("/dead")})
    configure(project, site, sitemaps=f"{site.url}/map")
    project.crawl_here("site")
    project.db.frontier.update_one({"url": f"{site.url}/dead"}, {"$set": {"due": utc_now() - timedelta(1)}})
    assert project.crawl_here("site", mode="due").exit_status() == 0
    assert (site.targets().count("/dead"), project.db.sources.find_one()["failures"]) == (2, 0)


def test_a_sitemap_behind_a_cookie_redirect_is_read(serve, project):
    site = serve({"*": page(), "/map": in_turn(Answer.redirect("/map"), sitemap("/listed"))})
    configure(project, site, sitemaps=f"{site.url}/map")
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/listed"]


def test_max_pages_is_exact_over_several_hosts(serve, project):
    sites = [serve({"*": page(*(f"/{n}" for n in range(30)))}) for _ in range(4)]
    configure(project, *sites, max_pages=25, concurrency=4)
    project.crawl_here("site")
    assert project.db.pages.count_documents({}) == sum(len(site.targets()) for site in sites) == 25


def test_a_secret_neither_spoils_links_nor_is_stored_when_a_page_repeats_it(serve, project, monkeypatch):
    monkeypatch.setenv("SITE_USER", "annabel")
    monkeypatch.setenv("SITE_KEY", "hunter2-hunter2")
    site = serve({"/annabel/": page("next"), "/annabel/next": lambda hit: page(text=hit.headers["x-key"])})
    headers = "{X-User: '{{ env.SITE_USER }}', X-Key: '{{ env.SITE_KEY }}'}"
    configure(project, start_urls=f"{site.url}/annabel/", headers=headers)
    project.crawl_here("site")
    assert stored(project, "text") == {"/annabel/": "link", "/annabel/next": "***"}


def test_an_https_sites_headers_never_go_out_in_clear(project):
    configure(project, start_urls="https://site.test/", headers="{X-Key: k}")
    source = load_catalogue(project.config_dir).sites["site"]
    run = SiteRun(source, Tally(), Timetable(source.revisit, runs_forever=False))
    urls = ["https://site.test/a", "https://www.site.test/", "http://site.test/a"]
    assert [bool(run.headers_for(url)) for url in urls] == [True, True, False]
