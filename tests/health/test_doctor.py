import json
import time
from datetime import timedelta

import pytest

from hotspider.demo.server import Answer
from hotspider.health.doctor import Finding
from hotspider.items import utc_now

LIST = "rows: li\nfields: {title: .}\ndelay: 0\n"
CLOSED = "127.0.0.1:1"


def examine(project, *arguments, status):
    said = project.hotspider("doctor", *arguments, "--json", status=status)
    assert "hunter2" not in said.stdout + said.stderr
    return {(row["part"], row["name"].split()[0]): row for row in json.loads(said.stdout)}


def statuses(rows, part):
    return {name: row["status"] for (kind, name), row in rows.items() if kind == part}


def test_when_all_is_well_it_says_so_and_neither_stores_nor_sends(project, serve):
    site = serve({"/": "<li>a<li>b<a href=/next>more</a>", "/hook": "{}"})
    project.write("news", f"url: {site.url}/\n{LIST}")
    project.write("ajax", f"url: {site.url}/\n{LIST}render: true")
    project.write("blog", f"kind: site\nstart_urls: {site.url}/\ndelay: 0")
    project.write("off", f"url: {site.url}/off\n{LIST}enabled: false")
    project.write("tea", f"kind: watch\nmatch: {{any: [a]}}\nnotify: json://{site.url[7:]}/hook")
    rows = examine(project, status=0)
    assert statuses(rows, "source") == {"ajax": "ok", "blog": "ok", "news": "ok"}
    assert rows["source", "news"]["message"] == "2 entries."
    assert rows["database", "MongoDB"]["status"] == rows["browser", "Chromium"]["status"] == "ok"
    assert statuses(rows, "channel") == {"tea": "untried"}
    assert set(site.targets()) == {"/"}
    assert not any(project.db[name].find_one() for name in ("snapshots", "entries", "pages", "sources"))

    assert statuses(examine(project, "tea", "--send", status=0), "channel") == {"tea": "ok"}
    assert site.targets().count("/hook") == 1


def test_each_fault_has_its_advice_and_no_secret(project, serve):
    def hangs(hit):
        time.sleep(30)
        return ""

    site = serve(
        {"/robots.txt": "User-agent: *\nDisallow: /barred", "*": Answer(status=403), "/empty": "<p>"}
    )
    project.env |= {"KEY": "hunter2", "HOTSPIDER_CHROMIUM": "/no/chromium"}
    project.write("typed", f"url: {site.url}/feed/hunter2?key=hunter2\n{LIST}")
    project.write("secret", f"url: {site.url}/?key={{{{ env.KEY }}}}\n{LIST}")
    project.write("unset", f"url: {site.url}/?key={{{{ env.UNSET }}}}&other=hunter2\n{LIST}")
    project.write("barred", f"url: {site.url}/barred\n{LIST}")
    project.write("empty", f"url: {site.url}/empty\n{LIST}")
    project.write("ajax", f"url: {site.url}/\n{LIST}render: true")
    project.write("away", f"url: http://{CLOSED}/\n{LIST}")
    project.write("slow", f"url: {serve({'*': hangs}).url}/\n{LIST}")
    project.write("broken", f"url: {site.url}/\n{LIST}delay: hunter2")
    project.write(
        "tea", f"kind: watch\nmatch: {{any: [a]}}\nnotify: json://me:hunter2@{site.url[7:]}/hunter2"
    )
    project.write("quiet", "kind: watch\nmatch: {any: [a]}\nnotify: '{{ env.UNSET }}'")
    rows = examine(project, "--send", "--timeout", "12", status=1)
    assert {name: row["cause"] for (part, name), row in rows.items() if part == "source"} == {
        "typed": "http",
        "secret": "http",
        "unset": "config",
        "barred": "robots",
        "empty": "too_few_rows",
        "ajax": "browser",
        "away": "robots_unavailable",
        "slow": "timeout",
    }
    assert statuses(rows, "channel") == {"tea": "failed", "quiet": "failed"}
    assert statuses(rows, "config") == {"broken": "failed"}
    assert "Needed by ajax" in rows["browser", "Chromium"]["message"]
    assert "`proxy`" in rows["source", "away"]["advice"]
    assert all(row["advice"] for row in rows.values() if row["status"] == "failed")
    assert "/barred" not in site.targets()


def test_sources_are_tried_without_the_database_and_a_long_list_by_a_sample(project, serve):
    site = serve({"/": "".join(f"<li><a href=/{n}>{n}</a>" for n in range(40)), "*": "<p>text"})
    fields = "fields: {title: a, url: 'a::attr(href)'}\nfollow: {fields: {text: p}}"
    project.write("long", f"url: {site.url}/\nrows: li\n{fields}\nmin_rows: 30\ndelay: 0")
    project.write("extra", f"url: {site.url}/\n{LIST}enabled: false\nby_tag: true\ntags: x")
    project.env["MONGO_URI"] = f"mongodb://me:hunter2@{CLOSED}/?serverSelectionTimeoutMS=100"
    said = project.hotspider("doctor", status=1).stdout
    assert "3 entries in a sample" in said and "is not available" in said and "hunter2" not in said
    assert "Sources: 1 ok, 0 with a warning, 0 failed." in said
    assert len(site.targets()) == 4
    assert statuses(examine(project, "--tag", "x", status=1), "source") == {"extra": "ok"}


def test_a_proxy_is_blamed_for_its_own_faults(project, serve):
    site, working = serve(), serve({"*": "<li>through the proxy"})
    strict = serve({"*": Answer(status=407)})
    for name, proxy in {"good": working.url, "strict": strict.url, "dead": f"socks5://{CLOSED}"}.items():
        project.write(name, f"url: {site.url}/\n{LIST}proxy: {proxy.replace('://', '://me:hunter2@')}")
    project.env["ALL_PROXY"] = "ftp://me:hunter2@127.0.0.1"
    rows = examine(project, status=1)
    assert statuses(rows, "proxy") == {
        "good": "ok",
        "strict": "failed",
        "dead": "failed",
        "ALL_PROXY": "failed",
    }
    assert statuses(rows, "source") == {"good": "ok", "strict": "failed", "dead": "failed"}
    assert "password" in rows["proxy", "strict"]["message"]
    assert not site.hits


@pytest.mark.parametrize(
    ("message", "public"),
    [
        ("https://me:p@ss@a.test:8/k/x?k=1 answered.", "https://a.test:8/… answered."),
        ("See https://a.test?k=1.", "See https://a.test/…."),
        ("(http://a.test/robots.txt), `tgram://1:x/2`", "(http://a.test/robots.txt), `tgram://…`"),
    ],
)
def test_a_url_keeps_only_its_origin(message, public):
    assert Finding("source", "a", "failed", message).made_public().message == public


def test_a_feed_that_answers_with_old_entries_is_told(project, serve):
    feed = "<rss><channel><item><title>Tea</title><pubDate>{:%Y-%m-%d}</pubDate></item></channel></rss>"
    site = serve({f"/{days}": feed.format(utc_now() - timedelta(days=days)) for days in (20, 200)})
    for name, days in (("slow", 20), ("stopped", 200)):
        project.write(name, f"url: {site.url}/{days}\nformat: feed\ndelay: 0")
    rows = examine(project, status=0)
    assert statuses(rows, "source") == {"slow": "ok", "stopped": "warning"}
    assert "6 months old" in rows["source", "stopped"]["message"]
