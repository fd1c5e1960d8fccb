"""`kind: page`, from its file to its alerts."""

import json
from itertools import count

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.problems import BadFile
from hotspider.demo.server import Answer
from tests.sites.pages import configure, page, sitemap, stored


def watch_page(project, url, webhook, more=""):
    project.write("kettle", f"kind: page\nurl: {url}\ndelay: 0\nnotify: {webhook.url}\n{more}")


def test_every_change_but_the_first_visit_is_told(project, serve, webhook):
    hints = '<meta name=robots content=noindex><link rel=canonical href="/">'
    site = serve({"/k": Answer(status=302, headers={"Location": "/kettle"})})
    watch_page(project, f"{site.url}/k", webhook)
    for price in ("49.99", "39.99", "39.99", "49.99"):
        site.routes["/kettle"] = page("/other", title="Kettle", text=f"${price}", head=hints)
        project.crawl_here("kettle")
    assert [one["message"] for one in webhook.messages] == [
        f"Kettle\n- $49.99\n+ $39.99\nkettle\n{site.url}/k",
        f"Kettle\n- $39.99\n+ $49.99\nkettle\n{site.url}/k",
    ]
    assert project.db.pages.count_documents({}) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("url: shop.example", ":2: url: expected a URL"),
        ("url: http://a.example\nnotfy: x", ":3: notfy: unknown key. Did you mean `notify`"),
        ("url: http://a.example\nprice_falls: 10", ":3: price_falls: expected a percentage"),
        ("url: http://a.example\nrevisit: often", ":3: revisit: expected a duration"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(BadFile, match=message):
        parse_source(f"kind: page\n{keys}", "kettle")


def test_depth_0_is_the_start_url_alone(project, serve):
    site = serve({"/": page("/a"), "/a": page(text="a")})
    site.routes |= {"/robots.txt": f"Sitemap: {site.url}/map.xml", "/map.xml": sitemap(f"{site.url}/a")}
    configure(project, site, max_depth=0)
    project.crawl_here("site")
    assert stored(project) == {"/": 0}


def product(price, availability="InStock", text="A kettle"):
    offer = {"price": price, "priceCurrency": "USD", "availability": availability}
    data = json.dumps({"@type": "Product", "offers": offer})
    return page(title="Kettle", text=text, head=f"<script type=application/ld+json>{data}</script>")


def told(project, webhook, site, visits, source="kettle"):
    """The messages of each visit. A visit is the home page, or some routes."""
    found = []
    for visit in visits:
        site.routes |= visit if isinstance(visit, dict) else {"/": visit}
        known = len(webhook.messages)
        project.crawl_here(source)
        found.append("\n".join(one["message"] for one in webhook.messages[known:]))
    return found


def test_with_changed_nothing_else_alerts(project, serve, webhook):
    watch_page(project, (site := serve({})).url, webhook, "changed: [price]")
    visits = [product(49.99), product(49.99, text="New review"), product(39.99), product(49.99)]
    news = [one.split("\n")[1:2] for one in told(project, webhook, site, visits)]
    assert news == [[], [], ["price: 49.99 → 39.99"], ["price: 39.99 → 49.99"]]
    assert [one["values"]["price"] for one in project.db.pages.find_one()["series"]][-2:] == [39.99, 49.99]


def test_a_fall_in_steps_and_a_return_to_stock(project, serve, webhook):
    watch_page(project, (site := serve({})).url, webhook, "price_falls: 10%\nback_in_stock: true")
    visits = [product(100), product(95, "OutOfStock"), product(90, "OutOfStock"), product(88)]
    assert [one.split("\n")[1:-2] for one in told(project, webhook, site, visits)] == [
        [],
        [],
        ["price: 95 → 90", "10% below 100"],
        ["availability: out of stock → in stock"],
    ]


def test_a_blank_answer_and_a_rotating_line_are_no_change(project, serve, webhook):
    watch_page(project, (site := serve({})).url, webhook)
    serial = count()

    def status(text):
        return lambda request: page(text=f"Tip {next(serial)}x</p><p>How our lines are doing</p><p>{text}")

    found = told(
        project, webhook, site, [status("All is well"), "", status("All is well"), status("Line 2 is down")]
    )
    assert [one.split("\n")[1:-2] for one in found] == [[], [], [], ["- All is well", "+ Line 2 is down"]]


def test_a_keyword_alerts_when_it_is_added(project, serve, webhook):
    configure(project, site := serve({}))
    project.write("tea", f"kind: watch\nmatch: Oolong\nnotify: {webhook.url}")
    notices = ["Oolong tender opens", "Car park closed", "Oolong tender closes early"]
    visits = [page(text="</p><p>".join(notices[:size])) for size in (1, 2, 3)]
    assert list(map(bool, told(project, webhook, site, visits, "site"))) == [True, False, True]


def test_a_change_on_many_pages_is_told_once_but_each_price_is_told(project, serve, webhook):
    def pages(banner, price):
        return {
            one: page("/a", "/b", title=one, text=f"{banner}</p><p>On {one}</p><p>{price}")
            for one in ("/", "/a", "/b")
        }

    configure(project, site := serve({}))
    project.write("all", f"kind: watch\nnotify: {webhook.url}")
    visits = [
        pages("Welcome", "$5"),
        pages("We have moved", "$5"),
        pages("Welcome", "$5"),
        pages("Welcome", "$4"),
    ]
    found = told(project, webhook, site, visits, "site")
    assert [one.count("\n+ ") for one in found[1:]] == [1, 1, 3]


def test_a_page_that_lacks_the_awaited_price_says_so(project, serve, webhook):
    watch_page(project, serve({"/": page(text="Ask us")}).url, webhook, "price_falls: 5%")
    project.crawl_here("kettle")
    assert "`price` gives nothing" in project.db.sources.find_one()["warnings"][0]["message"]


@pytest.mark.parametrize("kind", ["page", "site"])
def test_crawls_learn_a_restless_line_and_tell_it_when_it_stays(project, serve, webhook, kind):
    site, words = serve({}), ["Assam", "Bancha", "Ceylon", "Fujian", "Hojicha", *["Recall"] * 3]
    if kind == "page":
        watch_page(project, site.url, webhook)
    else:
        project.write("kettle", f"kind: site\nstart_urls: {site.url}/\ndelay: 0")
        project.write("all", f"kind: watch\nnotify: {webhook.url}")
    prose = "<main><p>The cooperative picks its leaves each spring, and dries them in the barn.</p></main>"
    visits = [f"<title>Tea</title>{prose}<div class=tip>{word}</div>" for word in words]
    *_, restless, new, stayed, settled = told(project, webhook, site, visits)
    assert restless == new == stayed == "" and "+ Recall" in settled


def test_a_fall_in_a_lists_price_is_told(bench, webhook):
    bench.watch(price_falls="10%", notify=webhook.url)
    for prices in ([100], [95], [89, 88], [85], [120], [100], [100]):
        bench.crawl(*(bench.snapshot("shop", {"title": "Kettle", "price": one}) for one in prices))
    assert [one["message"].split("\n")[1:3] for one in webhook.messages] == [
        ["price: 95 → 89", "11% below 100"],
        ["price: 120 → 100", "17% below 120"],
    ]
