"""A site's wrong or missing hints lose no page, and what gives nothing is not asked for again and again."""

import pytest

from hotspider.demo.server import Answer
from hotspider.sites.barren import FOLDER_PATIENCE, VIEW_PATIENCE
from tests.fetching.calls import robots
from tests.parsing.pdfs import make_pdf
from tests.sites.pages import configure, page, sitemap, stored

DEAD_END = page("/", head='<meta name="robots" content="noindex,nofollow">')


def naming(path, *links, **keywords):
    return page(*links, head=f'<link rel="canonical" href="{path}">', **keywords)


@pytest.mark.parametrize("start", ["/", "/green"])
def test_pages_that_name_the_home_page_as_canonical_are_stored_unless_they_are_copies(serve, project, start):
    home = naming("/", "/green", "/black", "/copy", title="Tea shop", text="Welcome to the shop.")
    teas = {
        f"/{tea}": naming("/", title="Tea shop", text=f"Our {tea} tea comes in tins.")
        for tea in ("green", "black")
    }
    site = serve({"/": home, "/copy": home, **teas})
    configure(project, start_urls=[site.url + start])
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/black", "/green"]


def test_a_copy_that_is_read_before_its_changed_original_stays_a_copy(serve, project):
    site = serve(
        {"/": page("/copy"), "/copy": naming("/deep", text="Old news"), "/deep": page(text="Old news")}
    )
    configure(project, site)
    project.crawl_here("site")
    project.db.frontier.update_one({"url": f"{site.url}/deep"}, {"$set": {"order": 9}})
    site.routes |= {"/copy": naming("/deep", text="Fresh news"), "/deep": page(text="Fresh news")}
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/deep"]


def test_a_pdf_of_no_stated_type_is_read_and_other_such_files_are_not(serve, project):
    files = {
        "/download/1": make_pdf(["Annual report"]),
        "/report.pdf": make_pdf(["Minutes"]),
        "/download/2": b"PK" * 99,
    }
    answers = {path: Answer(body, type="application/octet-stream") for path, body in files.items()}
    site = serve({"/": page(*files), **answers})
    configure(project, site, mime_types=["text/html", "application/pdf"])
    assert project.crawl_here("site").tally.skipped == {"wrong type": 1}
    texts = stored(project, "text")
    assert (texts["/download/1"].strip(), texts["/report.pdf"].strip()) == ("Annual report", "Minutes")
    assert "/download/2" not in texts


def test_a_sitemap_that_nobody_names_is_found_at_its_usual_address(serve, project):
    routes = {"/sitemap.xml": Answer.redirect("/wp-sitemap.xml"), "/wp-sitemap.xml": sitemap("/orphan")}
    configure(project, serve({**routes, "/": page(), "/orphan": page()}))
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/orphan"]


@pytest.mark.parametrize(
    "routes",
    [
        {"/sitemap.xml": page()},
        {"/sitemap.xml": Answer(status=403)},
        {"/robots.txt": robots("User-agent: *\nDisallow: /s")},
    ],
)
def test_a_site_without_a_sitemap_has_no_fault(serve, project, routes):
    configure(project, serve({"/": page(), **routes}))
    spider = project.crawl_here("site")
    assert (spider.tally.visited, spider.tally.skipped, spider.status.warnings) == ({"new": 1}, {}, [])


def test_views_that_give_nothing_are_soon_left_alone(serve, project):
    titles = [f"/w?title=T{letter}" for letter in "abcdefghijklmnopqrst"]
    routes = {one: page(f"{one}&action=edit", f"{one}&action=talk", text=one) for one in titles}
    views = {"/w": lambda hit: DEAD_END if hit.query["action"] == "edit" else page(text=hit.target)}
    site = serve({"/": page(*titles), **routes, **views})
    configure(project, site)
    project.crawl_here("site")
    assert len(stored(project)) == 41
    assert sum("edit" in target for target in site.targets()) <= VIEW_PATIENCE + 1


def test_one_good_page_opens_a_pattern_again(serve, project):
    paths, asked = [f"/users/{number}" for number in range(90)], []

    def user(hit):
        asked.append(hit.path)
        return DEAD_END if len(asked) <= FOLDER_PATIENCE + 1 else page(text=hit.path)

    site = serve({"/": page(*paths), "/robots.txt": "", "*": user})
    configure(project, site)
    project.crawl_here("site")
    assert set(asked) == set(paths)


def test_pages_that_are_not_stored_but_lead_on_are_all_read(serve, project):
    tags = [f"/list?tag={number}&page=1" for number in range(10)]
    hidden = '<meta name="robots" content="noindex">'
    routes = {tag: page("/only-here" if tag == tags[-1] else "/", head=hidden) for tag in tags}
    configure(project, serve({"/": page(*tags), "/only-here": page(), **routes}))
    project.crawl_here("site")
    assert sorted(stored(project)) == ["/", "/only-here"]


def test_a_copy_is_known_although_its_original_is_stored_without_the_sites_frame(serve, project):
    frame = "</p><p>Our little shop has sold the finest leaves from every mountain for ninety years."
    teas = {
        f"/{tea}": f"The {tea} tea of this spring is picked by hand, and comes in tins.{frame}"
        for tea in "abcdefgh"
    }
    routes = {path: page("/print", text=text) for path, text in teas.items()}
    configure(project, serve({"/": page(*teas), "/print": naming("/h", "/print", text=teas["/h"]), **routes}))
    project.crawl_here("site")
    assert "/print" not in stored(project) and "ninety" not in stored(project, "text")["/h"]
