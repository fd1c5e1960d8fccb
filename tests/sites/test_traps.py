"""Each site is a function from a path to its text and links, crawled breadth-first."""

import calendar
from collections import Counter, deque
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from hotspider.parsing.page import ParsedPage
from hotspider.parsing.urls import resolve, url_key
from hotspider.sites import traps as traps_module
from hotspider.sites.traps import CALENDAR, PARAMETERS, REPEATING_PATH, Traps

SITE = "https://example.org"
TODAY = date(2026, 6, 15)
SIZE = 1500


def crawl(site, *starts):
    traps, fetched, refusals = Traps(TODAY), [], Counter()
    queue, seen = deque(SITE + start for start in starts), {SITE + start for start in starts}
    while queue and len(fetched) < 2 * SIZE:
        url = queue.popleft()
        if reason := traps.refusal(url):
            refusals[reason] += 1
            continue
        fetched.append(url.removeprefix(SITE))
        text, hrefs = site(fetched[-1])
        page = ParsedPage(text=text, links={resolve(href, url): "" for href in hrefs})
        traps.learn(url, page)
        for link in page.links:
            if url_key(link) not in seen:
                seen.add(url_key(link))
                queue.append(link)
    return fetched, refusals


def numbers(path):
    return [int(part) for part in "".join(c if c.isdigit() else " " for c in path).split()]


def months(form, with_days=False):
    def site(path):
        year, month, *day = numbers(path)
        near = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
        links = [form.format(y, m + 1) for y, m in near]
        days = [f"{form.format(year, month)}/{n}" for n in range(1, 29)] if with_days else []
        return (f"Nothing on {day}", []) if day else (calendar.month(year, month), links + days)

    return site


def days(path):
    day = date(*numbers(path))
    return f"{day:%A %d %B %Y}\nNo events\nMade in 0.{day.toordinal()} s", [
        f"/day/{day + timedelta(step)}" for step in (-1, 1)
    ]


def offsets(path):
    (number,) = numbers(path)
    return f"Month {number}", [f"/calendar/{number + 1}"]


def facets(path):
    chosen = dict(parse_qsl(urlsplit(path).query))
    names = ["colour", "size", "brand", "sort", "view", "price"]
    links = ["?" + urlencode(chosen | {name: f"v{value}"}) for name in names for value in range(5)]
    products = [f"Product {n}" for n in range(40) if (n + len(path) + sum(numbers(path))) % 3]
    return "\n".join([f"Filters: {chosen}", *products]), links


def tokens(path):
    return "Welcome", [f"/?token={hash((path, n))}" for n in range(3)]


def past_the_end(path):
    (number,) = numbers(path)
    return (f"Post {number}" if number < 20 else f"No results on page {number}"), [f"?page={number + 1}"]


@pytest.mark.parametrize(
    ("site", "start", "reason"),
    [
        (months("/events/{}/{:02}"), "/events/2026/06", CALENDAR),
        (months("/events/{}/{}", with_days=True), "/events/2026/6", CALENDAR),
        (months("/c.php?year={}&month={}"), "/c.php?year=2026&month=6", CALENDAR),
        (days, "/day/2026-06-15", CALENDAR),
        (offsets, "/calendar/1", CALENDAR),
        (lambda path: (f"Depth {len(path)}", ["more/"]), "/", REPEATING_PATH),
        (lambda path: (f"Depth {len(path)}", ["a/b/"]), "/", REPEATING_PATH),
        (lambda path: (f"At {path}", ["news/", "about/", "shop/"]), "/", REPEATING_PATH),
        (lambda path: ("Same", ["a/", "b/"]), "/", REPEATING_PATH),
        (facets, "/shop", PARAMETERS),
        (tokens, "/", PARAMETERS),
        (past_the_end, "/?page=1", PARAMETERS),
        (lambda path: (path, [path + "&a=1"]), "/?a=1", PARAMETERS),
        (lambda path: (path, ["/in?" + urlencode({"next": path})]), "/", PARAMETERS),
    ],
)
def test_traps_stop_by_themselves(site, start, reason):
    fetched, refusals = crawl(site, start)
    assert len(fetched) < 500
    assert reason in refusals


@pytest.mark.parametrize(
    "form",
    ["/item/{0}", "/?id={0}", "/?page={0}", "/blog/page/{0}/", "/t?id={0}&lang=en&v=2",
     "/f?board={1}&page={2}", "/2019/03/post-{0}", "/grid/{1}/{2}/{1}", "/docs/en/docs/{0}",
     "/archive/{3:%Y/%m/%d}/", "/calendar/event/{0}"],
)  # fmt: skip
def test_a_big_site_whose_pages_differ_only_by_numbers_is_never_cut_off(form):
    paths = [form.format(n, *divmod(n, 40), TODAY - timedelta(n)) for n in range(SIZE)]
    index = {path: n for n, path in enumerate(paths)}
    fetched, refusals = crawl(lambda path: (f"Page {index[path]}", paths[index[path] + 1 :][:2]), paths[0])
    assert (len(fetched), refusals) == (SIZE, {})


def test_a_calendar_is_followed_while_it_has_events():
    def site(path):
        text, links = days(path)
        day = date(*numbers(path))
        has_event = day.day == 1 and 2024 <= day.year <= 2027
        return text + f"\nConcert {day.toordinal()}" * has_event, links

    fetched, refusals = crawl(site, f"/day/{TODAY}")
    assert {"/day/2024-01-01", "/day/2027-12-01"} <= set(fetched)
    assert refusals == {CALENDAR: 2}


def test_copies_that_lead_nowhere_new_are_no_trap():
    fetched, _ = crawl(lambda path: ("Same", ["/?id=0"]), *(f"/?id={n}" for n in range(SIZE)))
    assert len(fetched) == SIZE


def test_a_family_reopens_when_a_probe_finds_news():
    def site(path):
        (number,) = numbers(path)
        return ("Empty" if number < 110 else f"Post {number}"), [f"?page={number}"]

    fetched, _ = crawl(site, *(f"/?page={n}" for n in range(SIZE)))
    assert SIZE - 20 < len(fetched) < SIZE


def test_revisits_do_not_close_a_family():
    traps = Traps()
    for _ in range(200):
        traps.learn(f"{SITE}/docs/en/docs/a", ParsedPage(text="Same"))
    assert traps.refusal(f"{SITE}/docs/en/docs/b") is None


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(traps_module, "MAX_FAMILIES", 10)
    monkeypatch.setattr(traps_module, "MAX_REMEMBERED", 100)
    traps = Traps()
    for number in range(500):
        traps.learn(f"{SITE}/{number}?a=1", ParsedPage(text=str(number)))
    assert len(traps._records) == 10
    assert len(traps._recent | traps._older) < 210
