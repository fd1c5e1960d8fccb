"""One message to one service: its address, the way there, and what its answer means."""

import asyncio
from contextlib import closing
from datetime import timedelta

import pytest
import requests
from aiosmtpd.smtp import AuthResult

from hotspider.demo.server import Answer
from hotspider.items import utc_now
from hotspider.watches import sender
from hotspider.watches.channels.base import ChannelError, MessageRefused, TooFast
from hotspider.watches.channels.channel import Channel
from tests.fetching.conftest import make_certificate, server_context
from tests.fetching.proxies import Proxy
from tests.watches import services
from tests.watches.services import SECRET, DingTalk, Discord, Feishu, Mail, Program, Slack, Telegram, WeCom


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
