"""A watch that is edited while it runs, or that has a typo in it."""

import pytest

from hotspider.config.catalogue import load_catalogue, parse_source
from hotspider.errors import UsageError
from hotspider.health.status import source_health

GAME, OLD = "马刺 vs 湖人 全场录像", "马刺 上周的比赛"


def warnings(bench):
    rows = bench.call(source_health, load_catalogue(bench.project.config_dir))
    return {row.source: row.warnings[0].message for row in rows if row.status == "degraded"}


def test_a_new_channel_gets_what_matches_now_and_no_other_gets_it_again(bench, webhook, other_webhook):
    bench.watch(match="马刺")
    bench.crawl(bench.snapshot("forum", OLD))
    bench.crawl(bench.snapshot("forum", GAME))
    edited = f"{webhook.url}?format=text"
    for notify in ([webhook.url], [edited], [edited, other_webhook.url]):
        bench.watch(match="马刺", notify=notify)
        bench.crawl()
    assert [(one.times(GAME), one.times(OLD)) for one in (webhook, other_webhook)] == [(1, 0), (1, 0)]


def test_a_new_channel_hears_of_an_outage_that_goes_on(project, serve, webhook):
    project.write("forum", f"url: {serve().url}/\nformat: feed\ndelay: 0")
    for notify in ("", f"notify: {webhook.url}"):
        project.write("health", f"kind: watch\nfailures: 1\n{notify}")
        project.crawl_here()
    assert webhook.times("forum is failing") == 1


def test_a_new_download_saves_what_matches_now(bench, serve, webhook):
    bench.watch(match="马刺", notify=webhook.url)
    bench.crawl(bench.snapshot("forum", (GAME, f"{serve({'*': b'video'}).url}/game.mp4")))
    bench.watch(match="马刺", notify=webhook.url, download="saved")
    bench.crawl()
    assert (bench.project.folder / "saved/game.mp4").read_bytes() == b"video"
    assert webhook.times(GAME) == 1


def test_a_refusing_channel_shows_until_it_is_removed(bench, webhook, other_webhook):
    other_webhook.accepts = lambda message: False
    bench.watch(notify=[webhook.url, other_webhook.url])
    bench.crawl(bench.snapshot("forum", GAME))
    assert "has not taken 1 alert. It answered" in warnings(bench)["spurs"]
    bench.watch(notify=webhook.url)
    bench.crawl()
    assert not warnings(bench) and not bench.db.alerts.find_one({"unsent": True})


@pytest.mark.parametrize(
    ("keys", "state"), [(None, "was removed"), ({}, "has changed"), ({"enabled": False}, "is off")]
)
def test_alerts_that_nothing_will_send_are_shown(bench, webhook, keys, state, caplog):
    webhook.accepts = lambda message: False
    bench.watch(notify=webhook.url)
    bench.crawl(bench.snapshot("forum", GAME))
    if keys is None:
        (bench.project.config_dir / "spurs.yaml").unlink()
    else:
        bench.watch(**keys)
    bench.crawl()
    assert state in warnings(bench)["spurs"] and "--drop" in caplog.text
    if keys is None:
        assert bench.project.json("watch", "spurs", "--drop") == [{"alerts": 1, "tasks": 0}]
        assert not warnings(bench)


@pytest.mark.parametrize(
    "typed",
    [
        "[“马刺”, “San Antonio”]",
        "“马刺” “San Antonio”",
        "[‘马刺’, ‘San Antonio’]",
        "\n  -马刺\n  -San Antonio",
        "\n  any:\n    -“马刺”\n    - San Antonio",
    ],
)
def test_keywords_as_people_type_them(typed):
    assert parse_source(f"kind: watch\nmatch: {typed}", "w").match.any == ["马刺", "San Antonio"]


def test_check_warns_of_what_would_never_match_or_arrive(project):
    project.write("shop", "url: http://127.0.0.1:9/\nrows: li\nfields: {title: a, price: b}\ntags: [shops]")
    typos = {
        "match: 马刺|湖人": "either of two",
        "match: [苹果, -水果]": "use `none`",
        "match: {regex: “马刺.+”}": "curly quotes",
        "changed: prise": "Did you mean `price`",
        "message: '{{ titel }}'": "Did you mean `title`",
        "message: '{title}'": "read the same",
        "tags: shop": "Did you mean `shops`",
        "notify: jsno://s3cret": "does not accept this URL",
        "notify: -json://127.0.0.1:9/s3cret": "does not accept this URL",
        "notify: '{{ env.UNSET }}'": "UNSET is not set",
    }
    for number, line in enumerate([*typos, "notify: http://127.0.0.1:9/hook\nmatch: “马刺”"]):
        project.write(f"w{number:02}", f"kind: watch\n{line}")
    lines = sorted(
        line for line in project.hotspider("check").stdout.splitlines() if line.startswith("warning")
    )
    for number, (line, hint) in enumerate(zip(lines, typos.values(), strict=True)):
        assert f"w{number:02}.yaml:2: " in line and hint in line and "s3cret" not in line


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("quiet_hours: 23:00", "two times of day"),
        ("quiet_hours: 23:00-23:00", "never end"),
        ("escalate: {}", "`max_rank`, `min_sources` or both"),
        ("match: {where: {max: 20}}", "only fields"),
        ("message: '{{ env.HOME }}'", "secrets"),
    ],
)
def test_mistakes_in_the_new_keys_are_explained(line, hint):
    with pytest.raises(UsageError, match=f"w.yaml:2: .*{hint}"):
        parse_source(f"kind: watch\n{line}", "w")
