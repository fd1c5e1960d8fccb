"""Scrapy's commands other than `crawl`."""

import json

import pytest

from hotspider.demo.server import Answer
from tests.fetching.calls import robots
from tests.sites.pages import page

TITLE = "response.css('title::text').get()"


def test_shell_opens_a_file(project):
    (project.folder / "saved.html").write_text(page(title="Saved"))
    assert project.run("scrapy", "shell", "./saved.html", "-c", TITLE).stdout == "Saved\n"


def test_shell_opens_a_url_and_fetches_another(project, serve):
    site = serve({"/a": Answer.redirect("/b"), "/b": page(title="First"), "/c": page(title="Second")})
    code = f"[{TITLE}, fetch('{site.url}/c'), {TITLE}]"
    output = project.run("scrapy", "shell", f"{site.url}/a", "-s", "DOWNLOAD_DELAY=0", "-c", code).stdout
    assert output == "['First', None, 'Second']\n"
    assert [hit.path for hit in site.hits] == ["/robots.txt", "/a", "/b", "/c"]


def test_fetch_prints_a_page_and_obeys_robots_txt(project, serve):
    site = serve(
        {"/robots.txt": robots("User-agent: *\nDisallow: /no"), "/a": Answer.redirect("/b"), "*": "ok"}
    )

    def fetch(path, *flags):
        return project.run("scrapy", "fetch", site.url + path, "-s", "DOWNLOAD_DELAY=0", *flags).stdout

    assert fetch("/a") == "ok\n"
    assert "< Location: /b" in fetch("/a", "--no-redirect", "--headers")
    assert fetch("/no") == ""
    assert site.targets() == ["/a", "/b", "/a"]


@pytest.mark.parametrize(
    "keys", ["url: {}\nrows: p\nfields: {{title: ./text()}}", "kind: site\nstart_urls: {}"]
)
def test_parse_exports_another_page_and_stores_nothing(project, serve, keys):
    site = serve({"/robots.txt": "", "/other": page(title="Other", text="Other")})
    project.write("own", keys.format(site.url + "/"))
    project.run("scrapy", "parse", "--spider=own", "--pipelines", "-o", "out.jsonl", f"{site.url}/other")
    assert json.loads((project.folder / "out.jsonl").read_text())["title"] == "Other"
    assert [project.db[name].count_documents({}) for name in ("snapshots", "entries", "pages")] == [0, 0, 0]
