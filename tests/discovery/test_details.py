"""Dates, prices and the next page."""

from datetime import UTC, datetime

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.items import utc_now
from hotspider.parsing.rows import Extractor
from tests.discovery.drafting import drafts_of
from tests.discovery.pieces import dump, each, records, site

ROW = "<li class=row><h3><a href=/story/{id}>{title}</a></h3>"


def list_with(detail, after=""):
    return site(f"<div><ul>{each(ROW + detail)}</ul>{after}</div>")


@pytest.mark.parametrize(
    "detail",
    [
        "<time datetime=2025-03-{rank:02}T00:00Z>lately</time>",
        "<span>2025-03-{rank:02}</span>",
        "<span>[2025年3月{rank}日]</span>",
        "<span>{rank:02}/03/2025</span>",
        "<span>3/{rank}/25</span>",
        "<span>{rank}.3.2025 09:30</span>",
        "<p>Posted on March {rank}, 2025 by {person}</p>",
        "<span class=updated>2025-04-01</span><span class=posted>{rank} Mar 2025</span>",
    ],
)
def test_the_date_is_found(detail):
    assert drafts_of(list_with(detail)).best.entries[1].published == datetime(2025, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize("detail", ["<i>03/04/2025</i>", "<i>7.{rank}/10</i>", "<i>Volume {rank}, 2025</i>"])
def test_what_may_be_another_day_or_no_date_is_left_out(detail):
    assert "published" not in drafts_of(list_with(detail)).best.keys["fields"]


@pytest.mark.parametrize(
    ("detail", "price"),
    [
        ("<b>${rank},299.50</b>", 2299.5),
        ("<b>{rank}.299,50 €</b>", 2299.5),
        ("<b>{rank}.299 kr</b>", 2299),
        ("<span class=price>{rank}.5</span>", 2.5),
        ("<del>£{heat}</del><span class=old-price>£99</span><em>£{rank}</em>", 2),
    ],
)
def test_the_price_is_found(detail, price):
    entry = drafts_of(list_with(detail)).best.entries[1]
    assert (entry.extra, entry.heat) == ({"price": price}, None)


def test_records_give_their_date_and_price():
    entry = drafts_of(dump([{**row, "price": row["rank"] + 0.5} for row in records()])).best.entries[1]
    assert (entry.published.timestamp(), entry.extra) == (records()[1]["created"], {"price": 2.5})


@pytest.mark.parametrize(
    "page",
    [
        list_with("", "<a rel=next href=/p2>More</a>"),
        list_with("", "<a href=/p1>上一页</a><a href=/p2>下一页</a><a href=/p9>尾页</a>"),
        list_with(
            "", "<ul class=pagination><li><a href=/p1>1</a><li class=next><a href=/p2><i></i></a></ul>"
        ),
        list_with("", "<div class=pager><a href=/p9>»</a><a href=/p2 title='Next page'>›</a></div>"),
        dump({"results": records(), "links": {"previous": "/p0", "next": "/p2"}}),
    ],
    ids=["rel", "words", "class", "tooltip", "json"],
)
def test_the_next_page_is_found(page):
    drafts = drafts_of(page)
    extractor = Extractor(parse_source(drafts.best.text, "board"), utc_now())
    extractor.add_page(drafts.reply)
    assert extractor.next_page == "/p2"


def test_a_slider_and_a_title_that_say_next_are_no_pager():
    page = list_with("", "<a class=next href=#>Next</a><a href=/x/1>Next year in the garden</a>")
    assert "paging" not in drafts_of(page).best.keys
