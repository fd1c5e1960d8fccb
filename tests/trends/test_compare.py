import gzip
import html
import json
import re
from collections import defaultdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from parsel import Selector

from hotspider.config.catalogue import load_catalogue
from hotspider.trends.coverage import cover
from hotspider.trends.scope import Period
from hotspider.trends.subjects import appearances, read_subjects
from tests.trends.samples import reworded
from tests.trends.three_days import CHIP, HOSTILE, MILK, PHONE, SINCE, START, snapshot

MEASURES = ("entries", "stories", "hours", "best_rank")


def figures(one):
    return tuple(one[name] for name in MEASURES)


def test_figures_by_hand(history, cli):
    phone, chip = cli("compare", "小米,Xiaomi", "华为", *SINCE, "--json")
    assert (phone["name"], phone["title"]) == ("小米,Xiaomi", "小米")
    assert (figures(phone), figures(chip)) == ((3, 2, 66, 1), (1, 1, 22, 1))
    assert (phone["share"], chip["share"]) == pytest.approx((2 / 3, 1 / 3))  # rank 11 counts half
    assert {one["source"]: one["hours"] for one in phone["sources"]} == {"north": 22, "south": 44}
    story = phone["top_stories"][0]
    assert (story["title"], story["hours"], sorted(story["first_sources"])) == (PHONE, 44, ["north", "south"])


def test_a_gap_is_null_and_not_zero(history, cli):
    [chip] = cli("compare", "华为", *SINCE, "--json")
    assert [figures(day) for day in chip["series"]] == [(0, 0, 0, None), (None,) * 4, (1, 1, 22, 1)]
    assert [day["coverage"] for day in chip["series"]] == [0.917, 0, 1]
    printed = cli("compare", "华为", *SINCE).out
    assert "no data" in printed and "03-01 22:00 – 03-03 00:00" in printed


def test_an_hour_without_a_fetch_is_no_gap_and_the_hours_add_up(history, cli):
    [phone] = cli("compare", "折叠", *SINCE, "--by", "hour", "--json")
    assert [hour["hours"] for hour in phone["series"][:25]] == [2] * 22 + [0, None, None]
    assert sum(hour["hours"] or 0 for hour in phone["series"]) == phone["hours"]


def test_entries_lead_to_the_same_rows_as_reading_every_snapshot(db, monkeypatch):
    titles = [f"Count {n}" for n in range(110)]
    titles[3] = "Xiaomi, in a title that the entry has long forgotten"
    db.add(*(reworded("counter", hour, "key", title) for hour, title in enumerate(titles)))
    db.add(
        reworded("a", 0, "key", "小米發布會"), reworded("a", 1, "key", "Tea"), reworded("b", 0, "key", "Tea")
    )
    db.add(reworded("long", 0, "key", "word " * 300 + "Xiaomi"))
    db.run(
        db.snapshots.save([reworded("a", 2, "key", "Xiaomi again"), reworded("b", 2, "key", "Xiaomi too")])
    )
    subjects = read_subjects(["小米,Xiaomi"], load_catalogue(None))
    found = []
    for most in (0, 100):
        monkeypatch.setattr("hotspider.storage.ranks._MOST_SIEVED", most)
        found += db.call(appearances, subjects, Period(), None)
    assert found[0] == found[1] and [one.source for one in found[1]] == ["a", "long", "a", "b", "counter"]


def test_an_entry_from_long_before_the_period_counts_when_it_comes_back(db):
    db.add(snapshot("a", 0, {1: PHONE}), snapshot("a", 560, {1: PHONE, 2: "小米新店"}))
    subjects = read_subjects(["小米"], load_catalogue(None))
    [found] = db.call(
        appearances, subjects, Period(START + timedelta(hours=500), START + timedelta(hours=600)), None
    )
    assert {one.title for one in found} == {PHONE, "小米新店"}


def test_against_the_period_before(db, cli):
    db.add(*(snapshot("north", hour, {1: PHONE if hour < 24 else CHIP}) for hour in range(49)))
    phone, chip = cli("compare", "小米", "华为", "--since", "2026-03-02", "--until", "2026-03-03", "--json")
    assert [(one["share"], one["before"]["share"]) for one in (phone, chip)] == [(0, 1), (1, 0)]
    assert (phone["before"]["hours"], chip["hours"]) == (24, 24)


def test_share_does_not_depend_on_how_often_a_source_is_fetched(db, cli):
    db.add(
        *(snapshot("often", tenth / 10, {3: PHONE}) for tenth in range(121)),
        *(snapshot("seldom", hour, {3: CHIP}) for hour in range(0, 13, 3)),
    )
    assert [one["share"] for one in cli("compare", "小米", "华为", "--json")] == pytest.approx([0.5, 0.5])


def test_one_snapshot_still_gives_shares(db, cli):
    db.add(snapshot("north", 1, {1: PHONE, 11: CHIP}))
    assert [one["share"] for one in cli("compare", "小米", "华为", "--json")] == pytest.approx([2 / 3, 1 / 3])


def test_an_entry_counts_only_while_its_title_matches(db, cli):
    snapshots = [snapshot("north", hour, {1: PHONE if hour < 2 else CHIP}) for hour in range(5)]
    for one in snapshots:
        one.entries[0].key = "same"
    db.add(*snapshots)
    assert [one["hours"] for one in cli("compare", "小米", "华为", "--json")] == [1.5, 2.5]


@pytest.mark.parametrize(
    ("minutes", "gaps"),
    [
        ([10] * 6 + [180] + [10] * 6, 1),
        ([10] * 6 + [55] + [10] * 6, 0),
        ([5] * 9 + [10, 20, 40, 80, 120, 120, 120, 120] + [5] * 9, 0),  # a quiet night
        ([1440] * 4, 0),
        ([10_000] * 3, 3),
    ],
)
def test_a_wait_is_a_gap_if_it_is_unusual_there(minutes, gaps):
    times = [START + timedelta(minutes=sum(minutes[:n])) for n in range(len(minutes) + 1)]
    [source] = cover({"a": times}, Period(START, times[-1] + timedelta(seconds=1)), START.tzinfo).sources
    assert len(source.gaps) == gaps


def test_a_day_has_25_hours_when_the_clocks_go_back(project, db, cli, monkeypatch):
    monkeypatch.setenv("HOTSPIDER_TIMEZONE", "Europe/London")
    db.add(*(snapshot("north", 237 * 24 + hour, {1: PHONE}) for hour in range(0, 60, 2)))
    [phone] = cli("compare", "小米", "--since", "2026-10-25", "--until", "2026-10-26", "--json")
    assert (phone["hours"], len(phone["series"])) == (25, 25)


def test_subjects_are_watches_or_keywords_less_some_words(project, history, cli):
    project.write("rival", "kind: watch\ntitle: Rival\nsources: [south]\nmatch: {any: [小米], max_rank: 20}")
    project.write("wide", "kind: watch\nmatch: {regex: ['手机|芯片'], min_sources: 2}")

    def titles(subject):
        return sorted(one["title"] for one in cli("compare", subject, *SINCE, "--entries", "--json"))

    assert titles("苹果，华为") == [MILK, CHIP] and titles("苹果,华为,-烤奶") == [CHIP]
    assert titles("苹果 -烤奶") == [] and titles("华为 -烤奶") == [CHIP]
    assert titles("rival") == [HOSTILE, PHONE] and titles("rival,-img") == [PHONE]
    assert titles("rival,") == [] and titles("wide") == [PHONE, PHONE]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([",-烤奶"], "has no keyword"),
        ([" "], "Give a subject"),
        (list("abcdefghijklm"), "The limit is 12"),
        (["a", "--since", "2026-04-01"], "The history runs from 2026-03-01 00:00 to 2026-03-03 22:00"),
        (["a", "--source", "nrth"], "Did you mean `north`"),
        (["a", *SINCE, "--until", "2026-12-01", "--by", "hour"], "over 2,500 hours"),
    ],
)
def test_mistakes_are_named(history, cli, arguments, message):
    assert message in cli("compare", *arguments, status=2).err


def test_the_route_gives_the_commands_numbers(server, cli):
    routed = server.get("/api/v1/compare", subject=["小米", "华为"], since="2026-03-01").json()
    printed = json.dumps(cli("compare", "小米", "华为", *SINCE, "--json")).replace("+00:00", "Z")
    assert routed["subjects"] == json.loads(printed)
    assert server.get("/api/v1/compare/entries", subject="华为").json()["items"][0]["title"] == CHIP


@pytest.mark.parametrize("by", ["day", "hour"])
def test_every_count_on_the_page_leads_to_as_many_entries(server, by):
    page = server.get("/compare", subject=["小米", "苹果"], by=by).text
    links = re.findall(r'<a href="(/compare/entries[^"]+)"><b[^<]+</b> <small>(\d+) entr', page)
    assert len(links) > 5 and "<img src=x" not in page
    for link, count in [*links[:5], *links[-5:]]:
        assert server.get(html.unescape(link)).text.count('href="/stories/') == int(count)


@pytest.mark.parametrize("typed", ["苹果", "苹果+"])
def test_a_word_is_left_out_from_the_entries_page(server, typed):
    moved = server.get(
        "/compare/entries", subject="苹果", back=f"subject={typed}&subject=小米", without="烤奶"
    )
    assert 'value="苹果,-烤奶"' in server.get(moved.headers["location"]).text


def test_each_form_that_a_keyword_matched_can_be_left_out(db, server, cli):
    db.add(snapshot("west", 70, {1: "Meta buys a lab", 2: "Metals rally", 3: "Precious metals fall"}))
    [meta] = cli("compare", "Meta*", "--json")
    assert [(one["form"].lower(), one["entries"]) for one in meta["forms"]] == [("metals", 2), ("meta", 1)]
    link = Selector(server.get("/compare", subject="Meta* ").text).css(".forms a::attr(href)").get()
    assert Selector(server.get(link).text).css(".forms span::text").getall() == ["Meta "]


def test_only_lists_on_which_a_subject_could_appear_are_covered(db, cli):
    db.add(*(snapshot("north", hour, {1: PHONE}) for hour in range(24)))
    db.add(*(snapshot("west", hour, {1: "Rain is due in the west"}) for hour in range(3)))
    subjects = ("小米", "Xiaomi", "小米,Xiaomi")
    chinese, english, both = (cli("compare", one, *SINCE, "--json")[0] for one in subjects)
    assert chinese["coverage"] == 1 and english["coverage"] == both["coverage"] < 0.6
    assert [one["unnamed_in"] for one in (chinese, english, both)] == ["en", "zh", None]
    assert "No English name is given for 小米" in cli("compare", "小米").out
    assert "No English" not in cli("compare", "小米", "--source", "north").out


def test_a_tagged_list_that_was_never_crawled_is_no_gap(db, cli, project):
    for name in ("north", "unused"):
        project.write(name, "url: http://127.0.0.1:9/\nformat: feed\ntags: [news]")
    db.add(*(snapshot("north", hour, {1: PHONE}) for hour in range(24)))
    assert cli("compare", "小米", *SINCE, "--tag", "news", "--json")[0]["coverage"] == 1


def test_stories_are_searched(server, cli):
    assert [one["title"] for one in cli("events", "华为", "芯片", "--json")] == [CHIP]
    assert [one["title"] for one in server.get("/api/v1/events", q="华为").json()["items"]] == [CHIP]
    assert cli("events", "折叠", "--json") == []  # it was two days earlier
    assert [one["sources"] for one in cli("events", "折叠", *SINCE, "--json")] == [["north", "south"]]


def test_the_shared_week_agrees_with_a_count_from_its_file(reference, cli, project, monkeypatch):
    path, zone = reference / "history" / "chinese-boards-2025-12.jsonl.gz", ZoneInfo("Asia/Shanghai")
    subjects = {"小米": "小米|xiaomi", "华为": "(?<!刘德)华为|huawei", "苹果": "苹果"}
    lines = sorted(
        map(json.loads, gzip.decompress(path.read_bytes()).splitlines()), key=lambda line: line["taken_at"]
    )
    week = project.folder / "week.jsonl"  # only these rows, since grouping all would take long
    with week.open("w") as file:
        for line in lines:
            rows = [row for row in line["entries"] if re.search("(?i)米|为|果|xiaomi|huawei", row["title"])]
            print(json.dumps(line | {"entries": rows}), file=file)
    monkeypatch.setenv("HOTSPIDER_TIMEZONE", zone.key)
    cli("import", week)
    compared = cli("compare", "小米,Xiaomi", "华为,Huawei", "苹果", "--since", "2025-12-21", "--json")

    times, weights = defaultdict(list), []
    for line in lines:
        times[line["source"]].append(datetime.fromisoformat(line["taken_at"]))
    for one in compared:
        days, ranks, hours, weight = defaultdict(set), [], 0, 0
        for line in lines:
            own, moment = times[line["source"]], datetime.fromisoformat(line["taken_at"])
            for row in line["entries"]:
                if re.search(subjects[one["title"]], row["title"], re.IGNORECASE):
                    around = own[max(0, own.index(moment) - 1) : own.index(moment) + 2]
                    stay = (around[-1] - around[0]).total_seconds() / 7200
                    hours, weight = hours + stay, weight + stay / (9 + row["rank"])
                    days[moment.astimezone(zone).day].add((line["source"], row["title"]))
                    ranks.append(row["rank"])
        assert (one["entries"], one["best_rank"]) == (len(set().union(*days.values())), min(ranks))
        assert [day["entries"] for day in one["series"]] == [len(days[day]) for day in range(21, 28)]
        assert one["hours"] == pytest.approx(hours, rel=0.02)  # it hands over halfway at midnight too
        weights.append(weight)
    assert [one["share"] for one in compared] == pytest.approx([w / sum(weights) for w in weights], abs=0.005)


def test_a_watch_s_figures_never_pass_for_those_of_the_keyword(project, history, cli):
    project.write("小米", "kind: watch\nmatch: 华为")
    project.write("华为", "kind: watch\nfailures: 3")
    watch, keyword, other = cli("compare", "小米", "小米,", "华为", *SINCE, "--json")
    assert (watch["title"], keyword["title"], other["title"]) == ("小米（关注）", "小米", "华为")
    assert watch["entries"] == other["entries"] != keyword["entries"]
