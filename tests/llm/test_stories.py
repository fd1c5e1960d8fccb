from datetime import UTC

import pytest
import requests

from hotspider.mcp.lines import story_lines
from hotspider.reports.wording import Wording
from hotspider.storage.stories import Counterparts, Pair
from hotspider.stories.corrections import decisions_on, join, keep_apart, take_out
from hotspider.stories.reading import top_stories
from hotspider.trends.retention import forget_source
from hotspider.trends.scope import ALL_TIME
from tests.project import wait_until
from tests.trends.samples import BRIDGE, OUTAGE, PANDA, snapshot
from tests.web.server import running_server

COLLAPSE = "Bridge collapses at night in Qingchuan"
ACCOUNT = {"en": "A bridge <b>fell</b>.", "zh": "大桥坍塌。"}


@pytest.fixture
def strays():
    return []


@pytest.fixture(autouse=True)
def news(endpoint, bench, db, strays):
    def think(item):
        if "reports" in item:
            return ACCOUNT
        if "into" in item:
            return {"text": "Said in English" if item["into"] == "English" else "中文标题"}
        titles = {*item["a"], *item["b"]}
        return {"verdict": "same" if titles <= {*BRIDGE, COLLAPSE} - {*strays} else "different"}

    endpoint.think = think
    titles = [*BRIDGE, COLLAPSE, OUTAGE[0], PANDA[0]]
    for number in range(len(titles)):
        bench.source(f"list{number}")
    db.add(
        *(snapshot(f"list{n}", 1, title, url=f"https://example.org/{n}") for n, title in enumerate(titles))
    )
    pairs = [Pair(story_of(db, one).id, story_of(db, COLLAPSE).id, 0.3) for one in (BRIDGE[0], PANDA[0])]
    pairs.append(Pair(story_of(db, PANDA[0]).id, story_of(db, OUTAGE[0]).id, 0.3))
    db.run(Counterparts(db.store).replace([], [], pairs))


def story_of(db, title):
    [story] = [one for one in db.call(top_stories, ALL_TIME) if title in {e.title for e in one.entries}]
    return story


def test_the_judge_joins_and_rejects_counterparts_and_asks_nothing_twice(db, cli, endpoint):
    cli("llm")
    bridge = story_of(db, BRIDGE[0])
    assert bridge.id == story_of(db, COLLAPSE).id and story_of(db, PANDA[0]).counterparts == []
    assert {one.by for one in db.call(decisions_on, bridge.id)} == {"model"}
    asked = len(endpoint.bodies)
    cli("llm")
    assert len(endpoint.bodies) == asked


def test_a_stray_title_is_taken_out_and_an_editors_word_stands(db, cli, strays):
    strays.append(next(title for title in BRIDGE if title != story_of(db, title).title))
    db.call(keep_apart, story_of(db, BRIDGE[0]).id, story_of(db, COLLAPSE).id, by="editor")
    cli("llm")
    kept = next(title for title in BRIDGE if title not in strays)
    assert len(story_of(db, strays[0]).entries) == 1 and len(story_of(db, kept).entries) == 2

    db.call(join, story_of(db, kept).id, story_of(db, strays[0]).id, by="editor")
    cli("llm")
    assert {entry.title for entry in story_of(db, kept).entries} == {*BRIDGE}


def test_a_model_that_fails_easy_pairs_is_not_used(db, cli, endpoint, project):
    endpoint.is_fit = False
    assert "so it is not used" in cli("llm").out
    assert project.db.corrections.count_documents({}) == 0 and len(endpoint.bodies) == 1


def test_reports_and_briefings_open_with_accounts_and_mark_translations(db, cli, bench, project):
    cli("llm")
    assert [story_of(db, one).translation("en") for one in (PANDA[0], BRIDGE[0])] == ["Said in English", None]
    assert story_of(db, OUTAGE[0]).translation("zh") == "中文标题"
    bench.watch("all", briefing="08:00")
    [briefing] = cli("watch", "all", "--briefing", "--json")
    for name in ("report.html", "report.md"):
        cli("report", name, "--since", "2025-03-01", "--until", "2025-03-02", "--lang", "en")
    pages = [briefing["html"], *((project.folder / f"report.{kind}").read_text() for kind in ("html", "md"))]
    for text in (*pages, briefing["text"]):
        assert text.index("Written by a model") < text.index(f"Said in English (translated from: {PANDA[0]})")
    assert all("<b>fell" not in text and "https://example.org/3" in text for text in pages)


def test_an_account_goes_with_an_entry_or_a_source_that_it_was_written_from(db, cli, project):
    cli("llm")
    bridge = story_of(db, COLLAPSE)
    assert {one.title for one in bridge.account.written_from} == {*BRIDGE, COLLAPSE}
    db.call(take_out, bridge.id, [one.id for one in bridge.entries if one.title == BRIDGE[1]], by="editor")
    assert story_of(db, COLLAPSE).account is None
    db.call(forget_source, "list5")
    assert PANDA[0] not in str(list(project.db.answers.find()))


def test_no_job_sees_a_source_that_signs_in(cli, bench, endpoint):
    for name in ("list1", "list5"):
        bench.source(name, headers={"Authorization": "Bearer 1"})
    cli("llm")
    assert [endpoint.has_seen(title) for title in (BRIDGE[0], BRIDGE[1], PANDA[0])] == [True, False, False]


def test_an_endless_crawl_does_the_work_and_sends_what_is_judged(project, bench, serve, endpoint, webhook):
    usual = endpoint.think
    endpoint.think = lambda item: {"reason": "Zoo news.", "matches": True} if "title" in item else usual(item)
    site = serve({"/": f"<li><a href=/1>{PANDA[1]}</a>"})
    project.write("zoo", f"url: {site.url}/\nrows: li\nfields: {{title: a}}\n")
    bench.watch("animals", sources="zoo", match={"about": "animals"}, notify=webhook.url)
    project.start("scrapy", "crawl", "zoo", "-a", "mode=forever")
    wait_until(lambda: webhook.times("Zoo news.") and project.db.answers.find_one({"job": "account"}), 120)


def test_a_translation_is_shown_with_its_entry_wherever_that_is(db, cli, bench, project, webhook):
    cli("llm")
    bench.watch("pandas", sources="zoo", lang="en", notify=webhook.url)
    bench.crawl(bench.snapshot("zoo", PANDA[0]))
    assert f"{PANDA[0]}\n[Translated by a model] Said in English" in webhook.messages[0]["message"]
    paths = ["/boards", "/boards/zoo", "/alerts", "/feeds/boards/zoo.atom", "/feeds/watches/pandas.atom"]
    with running_server(project.options) as server, requests.Session() as session:
        session.trust_env = False
        for path in paths:
            english, chinese = (session.get(f"{server.url}{path}?lang={one}").text for one in ("en", "zh"))
            assert "Said in English" in english and PANDA[0] in english and "Said in English" not in chinese
    lines = "\n".join(story_lines(story_of(db, PANDA[0]), Wording("en", UTC)))
    assert 'translated by a model: "Said in English"' in lines and "Written by a model" in lines


def test_forgetting_a_source_takes_its_corrections_and_counterparts(db, project):
    db.call(keep_apart, story_of(db, PANDA[0]).id, story_of(db, OUTAGE[0]).id, by="editor")
    db.call(keep_apart, story_of(db, BRIDGE[0]).id, story_of(db, OUTAGE[0]).id, by="editor")
    for source in ("list5", "list0"):
        db.call(forget_source, source)
    [correction] = project.db.corrections.find()
    assert {*correction["ours"], *correction["theirs"]} <= {*project.db.entries.distinct("_id")}
    assert {*project.db.counterparts.distinct("stories")} <= {*project.db.events.distinct("_id")}
    assert project.db.counterparts.count_documents({}) == 1
