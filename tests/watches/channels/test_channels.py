"""Every channel of the manual, against a stand-in that answers as the service does."""

import asyncio
import logging
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest
import requests
from aiosmtpd.smtp import AuthResult

from hotspider.config.catalogue import load_catalogue
from hotspider.demo.server import Answer
from hotspider.items import utc_now
from hotspider.watches import sender
from hotspider.watches.channels.base import ChannelError, MessageRefused, Rate, TooFast
from hotspider.watches.channels.channel import Channel
from hotspider.watches.delivery import queue_message
from tests.fetching.conftest import make_certificate, server_context
from tests.fetching.proxies import Proxy
from tests.watches import services
from tests.watches.services import SECRET, DingTalk, Discord, Feishu, Mail, Program, Slack, Telegram, WeCom

SPEED = 100
each_service = pytest.mark.parametrize("kind", services.ALL)


@pytest.fixture
def start(monkeypatch):
    """`start(kind)` gives a stand-in. Its minute, and ours, pass a hundred times as fast."""
    started, seconds_to_turn = [], sender.seconds_to_turn

    def hurried(turns, rates, now):
        return seconds_to_turn(turns, [Rate(rate.messages, rate.seconds / SPEED) for rate in rates], now)

    def start(kind):
        started.append(service := kind())
        service.speed = SPEED
        if kind is Telegram:
            monkeypatch.setattr(
                "apprise.plugins.telegram.NotifyTelegram.notify_url", f"{service.site.url}/bot"
            )
        return service

    monkeypatch.setattr(sender, "seconds_to_turn", hurried)
    yield start
    for service in started:
        service.close()


def titles(count):
    return [f"第{number:04}条：多地迎来大范围雨雪天气，气象台发布寒潮预警" for number in range(count)]


def is_all_sent(bench):
    return bench.db.alerts.find_one() and not bench.db.alerts.find_one({"unsent": True})


def end_rests(bench):
    bench.db.recipients.update_many({}, {"$set": {"rest_until": None}})


@each_service
def test_a_backlog_arrives_whole_and_once_within_the_limits(bench, start, kind):
    service = start(kind)
    rows = [
        (title, f"https://news.example/a_b/{number}?x=1&y=2") for number, title in enumerate(titles(1000))
    ]
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", *rows))
    lines = Counter(line for text in service.texts for line in text.splitlines())
    assert all(lines[title] == 1 for title, _ in rows)
    assert sum(count for line, count in lines.items() if line.endswith("?x=1&y=2")) == 1000
    assert set(service.answers) == {"accepted"} and is_all_sent(bench)


@each_service
def test_a_refusal_is_not_sent_and_gives_the_services_reason(bench, start, kind, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "pymongo")
    service = start(kind)
    service.refuses = lambda text: True
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", "马刺"))
    (channel,) = bench.db.watches.find_one()["channels"].values()
    assert service.reason in channel["error"] and not is_all_sent(bench)
    assert "s3cret" not in caplog.text + str(list(bench.db.recipients.find()))
    service.refuses = lambda text: False
    bench.crawl()
    assert service.count("马刺") == 1 and is_all_sent(bench)


@each_service
def test_what_is_refused_for_its_size_is_split(bench, start, kind):
    service = start(kind)
    service.limit = 600 if kind in (WeCom, Telegram, Slack, Discord) else 1500
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", *titles(30)))
    assert [service.count(title) for title in titles(30)] == [1] * 30
    assert 0 < service.answers.count("too_large") < 7


@each_service
def test_too_fast_means_a_rest_that_the_next_crawl_keeps(bench, start, kind):
    service = start(kind)
    service.busy = 1
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", "马刺"))
    if not service.texts:  # a rest of a few seconds is sat out
        bench.crawl()
        rest = bench.db.recipients.find_one()["rest_until"] - utc_now()
        assert service.answers == ["too_fast"] and rest > timedelta(seconds=500 if kind is DingTalk else 1)
        end_rests(bench)
        bench.crawl()
    assert service.answers == ["too_fast", "accepted"] and is_all_sent(bench)


@each_service
def test_a_title_arrives_as_it_was_written(bench, start, kind):
    service = start(kind)
    title = "Why <dialog> & <b>R&amp;D</b> win: *a* _b_ ~c~ `d` [e](f) ||g|| 😀"
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", title))
    assert service.count(title) == 1


@pytest.mark.parametrize(
    ("kind", "url", "plugin", "address"),
    [
        (WeCom, "wecombot://693a-s3cret", "wecombot.NotifyWeComBot.notify_url", "/?key={key}"),
        (
            DingTalk,
            f"dingtalk://{SECRET}@abc",
            "dingtalk.NotifyDingTalk.notify_url",
            "/?access_token={token}",
        ),
        (Feishu, f"feishu://{SECRET}@abc", "feishu.NotifyFeishu.notify_url", "/{token}/"),
        (Feishu, f"lark://{SECRET}@abc", "lark.NotifyLark.notify_url", "/"),
        (
            services.ServerChan,
            "schan://SCT1Ts3cret",
            "serverchan.NotifyServerChan.notify_url",
            "/{token}.send",
        ),
        (Slack, "slack://T000/B000/s3cret", "slack.NotifySlack.webhook_url", "/services"),
        (Discord, "discord://1234/s3cret", "discord.NotifyDiscord.notify_url", "/api"),
    ],
)
def test_apprises_urls_are_checked_like_pasted_ones(start, monkeypatch, kind, url, plugin, address):
    service = start(kind)
    monkeypatch.setattr(f"apprise.plugins.{plugin}", service.site.url + address)
    asyncio.run(Channel(url).send("w", "马刺"))
    service.refuses, service.times = lambda text: True, []
    with pytest.raises(ChannelError, match=service.reason):
        asyncio.run(Channel(url).send("w", "马刺"))
    assert service.count("马刺") == 1


@pytest.mark.parametrize(
    ("path", "answer", "reason"),
    [
        ("/hook", Answer.redirect("/elsewhere", 301), "redirects"),
        ("/hook", Answer.json({"errcode": 40001, "errmsg": "bad key"}), "bad key"),
        ("/hook", Answer.json({"success": False, "error": "bad token"}), "bad token"),
        ("/hook", Answer.json({"status": "error", "message": "no quota"}), "no quota"),
        ("/hook", Answer.json({"code": 401, "msg": "expired"}), "expired"),
        ("/hook", Answer.redirect("/login", 303), "login page"),
        ("/hook", Answer.redirect("/login", 307), "login page"),
        ("/robot/send?access_token=abc", "<h1>Sign in to the Wi-Fi</h1>", "login page"),
        ("/message/push", Answer.json({"code": 0, "content": {"result": False}}), "no device"),
    ],
)
def test_an_answer_of_200_is_not_enough(serve, path, answer, reason):
    site = serve({"/elsewhere": "ok", "/login": "Welcome", "*": answer})
    url = site.url.replace("http", "pushdeer") + "/key" if "push" in path else site.url + path
    with pytest.raises(ChannelError, match=reason):
        asyncio.run(Channel(url).send("w", "text"))


@pytest.mark.parametrize("kind", [Program, services.JsonUrl])
def test_a_program_gets_records(bench, start, kind):
    service = start(kind)
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("shop", {"title": "茶", "url": "https://shop.example/1", "price": 20}))
    (alert,) = service.last["alerts"]
    expected = {"watch": "spurs", "source": "shop", "rank": 1, "title": "茶", "fields": {"price": 20}}
    assert alert.items() >= expected.items() and alert["seen_at"].endswith("+00:00")


def test_watches_and_crawls_share_a_robots_pace_however_its_url_is_written(bench, start, monkeypatch):
    service = start(WeCom)
    service.speed = 20
    monkeypatch.setitem(globals(), "SPEED", 20)
    monkeypatch.setenv("ROBOT", service.url)
    for number in range(25):
        bench.watch(f"w{number}", notify=service.url if number % 2 else "{{ env.ROBOT }}")
    bench.crawl(bench.snapshot("forum", "马刺"), workers=2)
    assert service.answers == ["accepted"] * 25


def test_crawls_share_the_pause_after_a_dead_webhook(bench, webhook):
    webhook.accepts = lambda message: False
    for name in "abc":
        bench.watch(name, notify=webhook.url)
    bench.crawl(bench.snapshot("forum", "马刺"))
    bench.db.recipients.update_one({}, {"$set": {"failures": 8}})
    bench.crawl(workers=4)
    assert len(webhook.site.hits) == 2
    assert all(one["channels"].popitem()[1]["error"] for one in bench.db.watches.find())


@pytest.mark.parametrize("banned", [{0}, {17}, {3, 29}])
def test_a_banned_word_holds_up_no_other_alert(bench, start, banned):
    service, all_titles = start(DingTalk), titles(30)
    service.refuses = lambda text: any(all_titles[number] in text for number in banned)
    bench.watch(notify=service.url)
    bench.crawl(bench.snapshot("forum", *all_titles))
    bench.crawl()
    assert [service.count(title) for title in all_titles] == [number not in banned for number in range(30)]
    assert bench.db.alerts.count_documents({"unsent": True}) == len(banned)


def test_the_banned_words_of_some_watches_hold_up_no_other(bench, start):
    service = start(DingTalk)
    service.refuses = lambda text: "禁词" in text
    for name, keyword in (("a", "禁词"), ("b", "禁词"), ("c", "马刺")):
        bench.watch(name, match=keyword, notify=service.url)
    bench.crawl(bench.snapshot("forum", "禁词"))
    bench.crawl(bench.snapshot("forum", "禁词", "马刺"))
    assert service.count("马刺") == 1


def test_one_chat_that_refuses_brings_no_repeats_to_another(bench, start):
    service = start(Telegram)
    service.refuses = lambda text: service.chat == 22
    bench.watch(notify="tgram://123456789:token/11/22")
    bench.crawl(bench.snapshot("forum", "马刺"))
    bench.crawl()
    assert service.count("马刺") == 1 and not is_all_sent(bench)
    service.refuses = lambda text: False
    bench.crawl()
    assert service.count("马刺") == 2 and is_all_sent(bench)


def test_a_prepared_message_is_fitted_resumed_and_html_in_mail(bench, start):
    robot, mail = start(WeCom), start(Mail)
    bench.watch(match="nothing", notify=[robot.url, mail.url])
    watch, lines = load_catalogue(bench.project.config_dir).watches["spurs"], titles(100)
    robot.refuses = lambda text: len(robot.texts) == 2
    for _ in range(2):
        bench.call(queue_message, watch, "monday", title="早报", text="\n".join(lines), html="<h1>早报</h1>")
        bench.crawl()
        robot.refuses = lambda text: False
    assert [line for text in robot.texts for line in text.splitlines()[1:]] == lines
    assert [(one["Subject"], text.strip()) for one, text in zip(mail.messages, mail.texts, strict=True)] == [
        ("早报", "<h1>早报</h1>")
    ]


def send(url, title="w", text="马刺"):
    asyncio.run(Channel(url).send(title, text))


@pytest.fixture
def socks(monkeypatch):
    """The environment's proxy. It alone knows the stand-ins' names."""
    proxy = Proxy("socks5", "me", "p@ss")
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("ALL_PROXY", proxy.url)
    yield proxy
    proxy.close()


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
@pytest.mark.parametrize("kind", [WeCom, Feishu, Discord, services.Bark, Program, services.JsonUrl])
def test_a_socks_proxy_carries_messages_and_looks_up_the_name(start, socks, monkeypatch, kind, scheme):
    service, socks.names["chat.test"] = start(kind), "127.0.0.1"
    monkeypatch.setenv("ALL_PROXY", socks.url.replace("socks5", scheme))
    send(service.url.replace("127.0.0.1", "chat.test"))
    monkeypatch.setenv("NO_PROXY", "*.cn; 127.0.0.0/8")
    send(service.url)
    assert service.count("马刺") == 2 and socks.asked == ["chat.test"]


def test_a_proxy_that_cannot_be_used_is_named_and_not_passed_by(start, socks, monkeypatch):
    service = start(WeCom)
    monkeypatch.setenv("ALL_PROXY", "ftp://me:hunter2@127.0.0.1")
    with pytest.raises(ChannelError, match="ALL_PROXY cannot be used"):
        send(service.url)
    assert not service.texts


def test_the_users_own_requests_are_left_alone(start):
    send(start(WeCom).url)
    assert requests.Session.send.__code__.co_filename == requests.sessions.__file__


BARK_KEY = "ynJ5Ft4atkMkWeo2PAvFhF"


@pytest.mark.parametrize(
    ("kind", "address", "path"),
    [
        (services.Bark, "bark.home.test:{port}/mykey/", "/push"),
        (services.Bark, "bark.home.test:{port}/push?device_key=mykey", "/push"),
        (services.Bark, f"nas.test:{{port}}/{BARK_KEY}/这里改成你自己的推送内容", "/push"),
        (services.Bark, f"nas.test:{{port}}/{BARK_KEY}/Title/Body%20Text", "/push"),
        (services.Bark, f"nas.test:{{port}}/{BARK_KEY}", f"/{BARK_KEY}"),
        (services.Ntfy, "ntfy.home.test:{port}/news", "/"),
        (services.PushDeer, "nas.test:{port}/message/push?pushkey=s3cretkey&text=hello", "/message/push"),
        (services.ServerChan, "nas.test:{port}/send/sctp12tabc.send", "/send/sctp12tabc.send"),
        (
            Telegram,
            "nas.test:{port}/bot123456789:abc/sendMessage?chat_id=-1001",
            "/bot123456789:abc/sendMessage",
        ),
    ],
)
def test_a_pasted_address_gets_the_text_where_its_service_reads_it(start, socks, kind, address, path):
    service, socks.names[address.partition(":")[0]] = start(kind), "127.0.0.1"
    send("http://" + address.format(port=service.host.partition(":")[2]))
    assert service.count("马刺") == 1 and [hit.path.partition("?")[0] for hit in service.site.hits] == [path]


def test_the_address_from_barks_app_keeps_its_options():
    (recipient,) = Channel(
        f"https://api.day.app/{BARK_KEY}/推送内容?group=my news&url=https://a.test/"
    ).recipients
    plugin = recipient.plugin
    assert (plugin.notify_url, plugin.targets) == ("https://api.day.app/push", [BARK_KEY])
    assert (plugin.group, plugin.click) == ("my news", "https://a.test/")


def test_a_pasted_discord_thread_is_kept(start):
    service = start(Discord)
    send(service.url + "?thread_id=987")
    assert service.site.hits[0].query == {"wait": "true", "thread_id": "987"}


def test_serverchan_gets_a_long_title_whole_and_no_markup_from_a_site(start):
    service, title = start(services.ServerChan), "长" * 40
    send(service.url, title, text := "# [x](//a.test) https://b.test/![y](//c.test) <img src=x>\n===")
    assert service.texts[0].strip() == f"{title}\n{text}" and service.last["channel"] == "9"
    assert service.page.count("<a ") == 1 and "<img" not in service.page and "<h1" not in service.page


@pytest.mark.parametrize(
    ("kind", "status", "body", "error", "seconds"),
    [
        (DingTalk, 200, {"errcode": 660026, "errmsg": "sending too many messages per minute"}, TooFast, None),
        (Feishu, 400, {"code": 9499, "msg": "too many request"}, TooFast, None),
        (Feishu, 400, {"code": 9499, "msg": "Bad Request"}, MessageRefused, None),
        (
            services.Ntfy,
            429,
            {"code": 42908, "error": "limit reached: daily message quota reached"},
            TooFast,
            3600,
        ),
        (
            services.ServerChan,
            400,
            {"code": 40001, "message": "[AUTH]超过当天的发送次数限制[5]"},
            TooFast,
            3600,
        ),
    ],
)
def test_a_rate_limit_is_told_from_a_refusal(start, kind, status, body, error, seconds):
    service = start(kind)
    service.accepted = lambda: Answer.json(body, status=status)
    with pytest.raises(error) as raised:
        send(service.url)
    assert getattr(raised.value, "seconds", None) == seconds


def test_the_allowance_of_ntfy_sh_lasts_all_day_for_all_topics():
    one, other = Channel("https://ntfy.sh/one").recipients + Channel("ntfys://ntfy.sh/other").recipients
    assert one.shared_allowance == other.shared_allowance == "ntfy.sh" and one.id != other.id
    turns = [utc_now()]
    while len(turns) < 400:
        turns.append(turns[-1] + timedelta(seconds=sender.seconds_to_turn(turns, one.rates, turns[-1])))
    assert all(turns[at + 250] - turns[at] > timedelta(days=1) for at in range(150))
    assert all(turns[at + 1] - turns[at] < timedelta(minutes=11) for at in range(399))


def test_each_recipient_of_a_mail_gets_it_once_though_one_is_refused(bench, start):
    mail = start(Mail)
    mail.unknown = {"gone@example.org"}
    url = mail.url.replace("fan@", "ann@example.org,bob@")
    bench.watch(notify=f"{url}&cc=gone@example.org,cat@example.org,ann@example.org&bcc=dan@example.org")
    bench.crawl(bench.snapshot("forum", "马刺"))
    bench.crawl()
    assert sorted(mail.delivered) == [f"{name}@example.org" for name in ("ann", "bob", "cat", "dan")]
    assert all("cat@" in one["Cc"] and "dan@" not in str(one.items()) for one in mail.messages)
    assert "No such user" in str(bench.db.watches.find_one()["channels"])
    mail.unknown = set()
    bench.crawl()
    assert mail.delivered[4:] == ["gone@example.org"] and is_all_sent(bench)


def test_a_mail_server_may_take_longer_to_accept_than_to_greet(start, monkeypatch):
    monkeypatch.setattr("hotspider.watches.channels.mail._GREETING_SECONDS", 2)
    mail = start(Mail)
    mail.seconds = 3
    send(mail.url + "&cto=2")
    assert mail.delivered == ["fan@example.org"]


@pytest.mark.parametrize(("mode", "option"), [("starttls", "tls_context"), ("ssl", "ssl_context")])
def test_mail_signs_in_over_tls_to_a_server_that_it_trusts(tmp_path, monkeypatch, mode, option):
    def sign_in(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == b"p@ss", handled=False)

    certificate = make_certificate(tmp_path)
    mail = Mail(authenticator=sign_in, auth_require_tls=False, **{option: server_context(certificate)})
    url = mail.url.replace("mailto://", "mailtos://me:p%40ss@").replace("insecure", mode)
    with closing(mail):
        with pytest.raises(ChannelError, match="certificate"):
            send(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(MessageRefused, match="535"):
            send(url.replace("p%40ss", "other"))
        send(url)
    assert mail.count("马刺") == 1
