"""`hotspider check`, `schema`, `init` and `try`."""

import json
import re
import shlex

from hotspider.config.catalogue import load_catalogue
from hotspider.config.schema import schema_text

LIST = "url: {url}\ndelay: 0\nrows: li\nfields:\n  title: a\n  url: a::attr(href)\n  heat: b\n"


def test_check_reports_each_bad_file_and_exits_with_2(project):
    project.write("good", LIST.format(url="http://example.test/"))
    bad = project.write("bad", LIST.format(url="http://example.test/") + "min_row: 2")
    output = project.hotspider("check", status=2).stdout
    assert f"{bad}:8: min_row: unknown key. Did you mean `min_rows`?" in output
    assert "1 list, 0 sites, 0 watches; 1 problem." in output
    assert project.json("check", "good") == []
    assert "Did you mean `good`" in project.hotspider("check", "godo", status=2).stderr


def test_init_follows_the_bundled_sources_and_never_overwrites(project):
    folder = project.folder / "我的 热榜"
    config_dir = folder / "spiders_config"
    project.hotspider("init", folder)
    made, bundled = load_catalogue(config_dir), load_catalogue(None)
    assert (made.lists, made.sites, made.problems) == (bundled.lists, bundled.sites, [])
    assert "default = myproject.settings" in (folder / "scrapy.cfg").read_text()
    assert (config_dir / "schema.json").read_text() == project.hotspider("schema").stdout == schema_text()

    (config_dir / "github.yaml").rename(config_dir / "github.yml")
    (config_dir / "github.yml").write_text("extends: github\ntitle: Mine")
    (config_dir / "bbc.yaml").unlink()
    assert "Wrote 1 " in project.hotspider("init", folder).stdout
    again = load_catalogue(config_dir)
    assert (again.lists["github"].title, again.problems) == ("Mine", [])


def test_try_explains_a_failure_and_the_kept_response_serves_to_mend_it(project, serve):
    site = serve({"/": "<div><a href=/1>[bold]热\x1b[2J点</a><b>1.2万</b></div>"})
    project.write("hot", LIST.format(url=site.url))
    error = project.hotspider("try", "hot", status=1).stderr
    assert "`rows` (`li`) matched nothing" in error
    assert "hotspider repair hot" in error

    project.write("hot", LIST.format(url=site.url).replace("rows: li", "rows: div"))
    command = shlex.split(re.search("hotspider try hot --file .*", error)[0])
    assert re.search(rf"1 +\[bold]热点 +12,000 +{site.url}/1", project.run(*command).stdout)
    [entry] = json.loads(project.run(*command, "--json").stdout)
    assert (entry["rank"], entry["heat"]) == (1, 12000)
    assert site.targets() == ["/"]
    assert not project.db.entries.count_documents({})


def test_try_shows_one_page_of_a_site(project, serve):
    site = serve({"/": "<title>Shop</title><h1>Tea</h1><b>3 元</b><a href=/next>Next</a>"})
    fields = "{title: h1, price: {css: b, type: number}}"
    project.write("shop", f"kind: site\nstart_urls: {site.url}/\ndelay: 0\nfields: {fields}")
    [page] = project.json("try", "shop")
    assert (page["title"], page["extra"], page["links"]) == ("Tea", {"price": 3}, [f"{site.url}/next"])
