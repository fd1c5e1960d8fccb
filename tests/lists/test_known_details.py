"""`follow.refresh`."""

from datetime import timedelta

import pytest

from hotspider.config.problems import BadFile
from hotspider.demo.server import Answer
from hotspider.items import utc_now
from tests.lists.crawls import configure
from tests.lists.support import source_of


class Shop:
    def __init__(self, serve, project, size=3, follow="refresh: 1d"):
        self.project, self.price = project, 5
        self.rows = [{"title": f"Tea {n}", "url": f"/{n}", "heat": n, "stock": 1} for n in range(size)]
        self.site = serve(
            {"/": lambda hit: Answer.json(self.rows), "*": lambda hit: Answer.json({"price": self.price})}
        )
        self.configure(follow)

    def configure(self, follow, fields="price: price"):
        own = "{title: title, url: url, heat: heat, stock: stock}"
        follow = f"{{format: json, fields: {{{fields}}}, {follow}}}"
        configure(self.project, "shop", self.site.url, fields=own, follow=follow, concurrency=8)

    def crawl(self):
        """The details that were asked for, and the prices."""
        self.site.hits.clear()
        self.visit = self.project.crawl_here("shop").visits["shop"]
        asked = sorted(target for target in self.site.targets() if target != "/")
        return asked, [entry.extra.get("price") for entry in self.visit.snapshot.entries]


def test_they_are_forgotten_with_their_source(serve, project, cli):
    Shop(serve, project).crawl()
    assert project.db.details.count_documents({}) == 3
    cli("forget", "shop", "--yes")
    assert project.db.details.count_documents({}) == 0


def test_only_new_and_changed_rows_are_asked_for(serve, project):
    shop = Shop(serve, project)
    assert shop.crawl() == (["/0", "/1", "/2"], [5, 5, 5])
    shop.price = 6
    shop.rows[0]["heat"], shop.rows[1]["title"] = 99, "Tea 1, reduced"
    shop.rows.insert(0, {"title": "Coffee", "url": "/new"})
    assert shop.crawl() == (["/1", "/new"], [6, 5, 6, 5])
    assert shop.crawl() == ([], [6, 5, 6, 5])


def test_changed_names_the_fields_that_count(serve, project):
    shop = Shop(serve, project, follow="refresh: 1d, changed: heat")
    shop.crawl()
    shop.rows[0]["heat"], shop.rows[1]["stock"] = 99, 0
    assert shop.crawl()[0] == ["/0"]


def test_old_details_are_fetched_again_and_stand_in_when_that_fails(serve, project):
    shop = Shop(serve, project)
    shop.crawl()
    project.db.details.update_many({}, {"$set": {"fetched_at": utc_now() - timedelta(hours=25)}})
    shop.price, shop.site.routes["/1"] = 6, Answer(status=404)
    assert shop.crawl() == (["/0", "/1", "/2"], [6, 5, 6])
    assert "1 of 3 follow-ups failed" in shop.visit.state.warnings[0].message
    del shop.site.routes["/1"]
    assert shop.crawl() == (["/1"], [6, 6, 6])


def test_an_edit_of_the_fields_asks_again_and_one_of_the_interval_does_not(serve, project):
    shop = Shop(serve, project)
    shop.crawl()
    shop.configure("refresh: 2d")
    assert shop.crawl()[0] == []
    shop.configure("refresh: 2d", "price: price, cost: price")
    assert len(shop.crawl()[0]) == 3


def test_the_limit_of_follow_ups_is_lifted(serve, project):
    shop = Shop(serve, project, 600, follow="")
    assert "`refresh`" in project.crawl_here("shop").visits["shop"].error.advice
    shop.configure("refresh: 1d")
    assert [len(part) for part in shop.crawl()] == [600, 600]
    assert shop.crawl() == ([], [5] * 600)


@pytest.mark.parametrize(
    ("keys", "message"), [("changed: title", "needs `refresh`"), ("refresh: 1d, changed: titel", "title")]
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(BadFile, match=message):
        source_of(f"format: feed\nfollow: {{fields: {{a: b}}, {keys}}}")
