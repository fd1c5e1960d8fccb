"""Pages that turn into a notice, and what is too large to be stored whole."""

import pytest

from hotspider.demo.server import Answer
from hotspider.storage.values import MAX_TEXT
from tests.lists import crawls as lists
from tests.sites.pages import configure, page, stored

PATHS = [f"/{number}" for number in range(20)]
WALLED = ["/3", "/11", "/17"]
MENU = "".join(f"<li>Section {number} of the paper</li>" for number in range(60))


def article(path, text=None, menu=""):
    text = text or "</p><p>".join(f"Paragraph {n} of story {path} tells of the harbour." for n in range(15))
    return page(title=f"Story {path}", text=f"{text}</p>{menu}<p>")


def crawled_paper(serve, project, menu=""):
    site = serve({"/": page(*PATHS)} | {path: article(path, menu=menu) for path in PATHS})
    configure(project, site, sitemaps="false")
    project.crawl_here("site")
    return site


def status(project):
    (row,) = project.json("status")
    return row["status"], " ".join(warning["message"] for warning in row["warnings"])


@pytest.mark.parametrize(
    ("notice", "menu", "visits"),
    [
        ("This article is for members only.", "", 5),
        ("Paragraph 0 of story…</p><p>Subscribe now to keep reading.", MENU, 1),
        ("本文为会员专享内容", MENU, 1),
        ("Dieser Artikel ist Abonnenten vorbehalten.", "", 2),
    ],
    ids=["plain", "teaser", "Chinese", "unknown words"],
)
def test_a_notice_on_scattered_pages_changes_none(serve, project, notice, menu, visits):
    site = crawled_paper(serve, project, menu)
    texts = stored(project, "text")
    site.routes |= {path: article(path, notice, menu) for path in WALLED}
    for _ in range(visits):
        project.crawl_here("site")
    assert stored(project, "text") == texts
    assert not any(stored(project, "changes").values())


def test_a_page_that_really_shrinks_is_stored_at_the_next_visit_and_its_text_is_kept(serve, project):
    site = crawled_paper(serve, project)
    whole = stored(project, "text")["/3"]
    for text, visits in (("Withdrawn.", 2), ("Gone for good.", 1)):
        site.routes["/3"] = article("/3", text)
        for _ in range(visits):
            project.crawl_here("site")
        assert stored(project, "text")["/3"] == text
    assert [one["text"] for one in project.db.good_pages.find()] == [whole]


def test_an_edit_that_speaks_of_members_is_a_change(serve, project):
    site = crawled_paper(serve, project)
    site.routes["/3"] = article("/3").replace("tells of the harbour", "is for members only", 1)
    project.crawl_here("site")
    assert "members only" in stored(project, "text")["/3"]


def test_a_page_that_is_cut_shows_in_the_status_until_it_fits(serve, project):
    site = serve({"/": page(text="x" * (MAX_TEXT + 1))})
    configure(project, site)
    project.crawl_here("site")
    assert status(project) == ("degraded", f"The `text` of {site.url}/ is too long to be stored whole.")
    site.routes["/"] = page(text="x" * MAX_TEXT)
    project.crawl_here("site")
    assert status(project) == ("ok", "")


@pytest.mark.parametrize(
    ("sizes", "words", "with_extra"),
    [([MAX_TEXT + 1], "is cut", 1), ([5, *[900_000] * 18], "without `extra`", 17)],
)
def test_a_list_that_is_not_stored_whole_is_degraded(serve, project, sizes, words, with_extra):
    rows = [{"title": f"Story {number}", "body": "x" * size} for number, size in enumerate(sizes)]
    lists.configure(project, "hot", serve({"/": Answer.json(rows)}).url, fields="{title: title, body: body}")
    project.crawl_here()
    state, warning = status(project)
    assert state == "degraded" and words in warning
    assert sum("extra" in row for row in project.db.snapshots.find_one()["entries"]) == with_extra
