import json

from tests.e2e.extending.own_code import install

SPIDER = """
async def start(self):
    from hotspider.items import Entry, Page, utc_now

    own, name = {"source": "own", "fetched_at": utc_now()}, self.comet
    yield Entry(rank=1, key=name, title=f"Comet {name} is listed", **own)
    yield Page(url=f"http://own.test/{name}", title=f"Comet {name} has a page", text="", depth=0, **own)
"""


def test_watches_see_the_entries_and_pages_of_a_user_s_spider_in_the_same_crawl(project, serve):
    hook = serve({"*": "ok"})
    project.write("comets", f"kind: watch\nmatch: comet\nnotify: {hook.url}/hook")
    install(project, spider=SPIDER)
    for name in ("Orla", "Selwin"):  # first to a new watch, and then to one that has run before
        project.crawl("mine", "-a", f"comet={name}")
        alerts = [alert["title"] for hit in hook.hits for alert in json.loads(hit.body)["alerts"]]
        assert sorted(title for title in alerts if name in title) == [
            f"Comet {name} has a page",
            f"Comet {name} is listed",
        ]
    assert len(alerts) == 4


def test_a_watch_may_name_a_user_s_spider(project):
    project.write("comets", "kind: watch\nsources: [mine, mien]")
    install(project, spider=SPIDER)
    said = project.hotspider("check").stdout
    assert "`mien`, unless one of your spiders stores it. Did you mean `mine`?" in said
    assert "site `mine`" not in said and "0 problems" in said
