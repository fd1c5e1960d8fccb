"""Messages: their size, their text, their secrets and their times."""

import asyncio
import logging
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Digest, Watch
from hotspider.storage.alerts import Alert
from hotspider.watches.channels.base import ChannelError
from hotspider.watches.channels.channel import Channel
from hotspider.watches.delivery import next_digest
from hotspider.watches.messages import MAX_TITLE, describe
from hotspider.watches.sender import how_much_fits


def alert(title, **keys):
    return Alert(id=title, watch="w", kind="entry", source="forum", title=title, **keys)


@given(st.text("马a &\n", min_size=1, max_size=400).map("x{}x".format), st.integers(20, 200))
def test_a_part_is_within_the_limit_and_breaks_no_line_that_fits(text, room):
    def size(text):
        return len(text.encode())

    end = how_much_fits(text, room, size)
    assert 0 < size(text[:end]) <= room
    assert end == len(text) or text[end - 1] == "\n" or size(text.split("\n")[0]) >= room


def test_a_long_digest_is_split_between_alerts(bench, webhook):
    titles = [f"第{number}条" + "很长" * 100 for number in range(60)]
    bench.watch(notify=webhook.url)
    bench.crawl(bench.snapshot("forum", *titles))
    assert len(webhook.messages) == 2
    assert all(webhook.times(title) == 1 for title in titles)


@pytest.mark.parametrize(
    ("format", "expected"), [("html", "&lt;b&gt;[a](b)&lt;/b&gt;"), ("markdown", r"\<b\>\[a\]\(b\)\</b\>")]
)
def test_a_title_stays_text_in_markup(webhook, format, expected):
    asyncio.run(
        Channel(f"{webhook.url}?format={format}").send(
            "w", describe(alert("<b>[a](b)</b>"), Catalogue(""), Watch(name="w"))
        )
    )
    assert expected in webhook.messages[0]["message"]


def test_a_title_cannot_mention_everyone_forge_lines_or_run_on():
    text = describe(
        alert('@everyone <at user_id="all">\nforum #1' + "x" * 999, url="javascript:alert(1)"),
        Catalogue(""),
        Watch(name="w"),
    )
    title, place = text.split("\n")
    assert "@everyone" not in title and "<at" not in title
    assert (len(title.replace("\u200b", "")), place) == (MAX_TITLE, "forum")


def test_a_channels_url_is_neither_logged_nor_stored(bench, webhook, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "pymongo")
    monkeypatch.setenv("HOOK_URL", f"{webhook.url}/s3cret-one")
    webhook.accepts = lambda message: False
    bench.watch(notify=["{{ env.HOOK_URL }}", "nosuch://s3cret-two", "json://s3cret-three{{ env.UNSET }}"])
    bench.crawl(bench.snapshot("forum", "标题"))
    stored = str([list(bench.db[name].find()) for name in bench.db.list_collection_names()])
    assert set(webhook.site.targets()) == {"/hook/s3cret-one"}
    assert "s3cret" not in caplog.text + stored
    for reason in ("error=500", "does not accept this URL", "UNSET is not set"):
        assert reason in caplog.text and reason in stored


def test_a_secret_is_percent_encoded_into_its_url(webhook, monkeypatch):
    monkeypatch.setenv("PASSWORD", "p@ss/word")
    asyncio.run(Channel(webhook.url.replace("://", "://fan:{{ env.PASSWORD }}@")).send("w", "text"))
    assert webhook.site.hits[0].headers["authorization"] == "Basic ZmFuOnBAc3Mvd29yZA=="


def test_a_channel_that_hangs_is_given_up_on(webhook, monkeypatch):
    monkeypatch.setattr("hotspider.watches.channels.base.Recipient.deadline", 0.1)
    webhook.accepts = lambda message: asyncio.run(asyncio.sleep(2))
    with pytest.raises(ChannelError, match="No answer"):
        asyncio.run(Channel(webhook.url).send("w", "text"))


@pytest.mark.parametrize(
    ("digest", "zone", "last", "expected"),
    [
        ("4h", "UTC", "2026-01-01T00:00", "2026-01-01T03:59"),
        (["08:00", "20:00"], "Asia/Shanghai", "2026-01-01T00:00", "2026-01-01T12:00"),
        (["08:00", "20:00"], "Asia/Shanghai", "2026-01-01T12:01", "2026-01-02T00:00"),
        ("8:00", "Europe/Berlin", "2026-03-28T07:00", "2026-03-29T06:00"),
    ],
)
def test_when_a_digest_is_due(digest, zone, last, expected):
    last, expected = (datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (last, expected))
    assert next_digest(Digest.model_validate(digest), last, last, ZoneInfo(zone)) == expected
