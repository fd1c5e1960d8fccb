"""Stand-ins on loopback for the services of the manual. Each answers as its documentation says."""

import asyncio
import hmac
import html
import json
import re
import socket
import time
from base64 import b64encode
from email import message_from_bytes, policy
from urllib.parse import parse_qs

from aiosmtpd.controller import Controller
from markdown_it import MarkdownIt

from hotspider.demo.server import Answer, LocalSite

SECRET = "SECs3cret"


class Service:
    """`texts` has what readers would see. Set `refuses`, `limit` or `busy` to make it say no."""

    limit = 10**9
    rate = None
    """So many messages in so many seconds."""
    reason = ""
    """A part of its refusal."""

    def __init__(self):
        self.texts, self.times, self.answers = [], [], []
        self.refuses, self.busy, self.speed = lambda text: False, 0, 1
        self.start()

    def start(self):
        self.site = LocalSite({"*": self.answer})
        self.host = self.site.url.removeprefix("http://")

    def close(self):
        self.site.close()

    def answer(self, hit):
        text, size = self.read(hit)
        return getattr(self, self.judge(text, size))()

    def judge(self, text, size):
        count, seconds = self.rate or (10**9, 0)
        is_over_rate = sum(at > time.time() - seconds / self.speed for at in self.times) >= count
        outcome = (
            "too_fast" if self.busy or is_over_rate else "too_large" if size > self.limit else "accepted"
        )
        outcome = "refused" if outcome == "accepted" and self.refuses(text) else outcome
        self.busy = max(0, self.busy - 1)
        self.answers.append(outcome)
        if outcome == "accepted":
            self.texts.append(text)
            self.times.append(time.time())
        return outcome

    def count(self, text):
        return sum(one.count(text) for one in self.texts)


def coded(key, code, words_key, words, status=200, **headers):
    return lambda self: Answer.json({key: code, words_key: words}, status=status, headers=headers)


def worded(words, status=200, **headers):
    return lambda self: Answer(words, status, "text/plain", headers)


class WeCom(Service):
    limit, rate, reason = 2048, (20, 60), "invalid webhook url"
    url = property(lambda self: f"{self.site.url}/cgi-bin/webhook/send?key=693a-s3cret")
    accepted = coded("errcode", 0, "errmsg", "ok")
    refused = coded("errcode", 93000, "errmsg", "invalid webhook url")
    too_large = coded("errcode", 40058, "errmsg", "text.content exceed max length 2048")
    too_fast = coded("errcode", 45009, "errmsg", "api freq out of limit")

    def read(self, hit):
        assert hit.query == {"key": "693a-s3cret"}
        text = json.loads(hit.body)["text"]["content"]
        return text, len(text.encode())


class DingTalk(Service):
    limit, rate, reason = 20_000, (20, 60), "keywords not in content"
    url = property(lambda self: f"{self.site.url}/robot/send?access_token=s3cret1&secret={SECRET}")
    accepted = coded("errcode", 0, "errmsg", "ok")
    refused = coded("errcode", 310000, "errmsg", "keywords not in content")
    too_large = coded("errcode", 460101, "errmsg", "message too long, exceed 20000 bytes")
    too_fast = coded("errcode", 130101, "errmsg", "send too fast, exceed 20 times per minute")

    def read(self, hit):
        signed = f"{hit.query['timestamp']}\n{SECRET}".encode()
        if hit.query["sign"] != b64encode(hmac.digest(SECRET.encode(), signed, "sha256")).decode():
            self.refuses = lambda text: True
        return json.loads(hit.body)["text"]["content"], len(hit.body)


class Feishu(Service):
    limit, rate, reason = 20_000, (5, 1), "Key Words Not Found"
    url = property(lambda self: f"{self.site.url}/open-apis/bot/v2/hook/ab-s3cret?secret={SECRET}")
    accepted = coded("code", 0, "msg", "success")
    refused = coded("code", 19024, "msg", "Key Words Not Found")
    too_large = coded("code", 19036, "msg", "The message exceeds the size limit of 30KB")
    too_fast = coded("code", 11232, "msg", "frequency limited")

    def read(self, hit):
        sent = json.loads(hit.body)
        key = f"{sent['timestamp']}\n{SECRET}".encode()
        assert sent["sign"] == b64encode(hmac.new(key, b"", "sha256").digest()).decode() and not hit.query
        assert abs(int(sent["timestamp"]) - time.time()) < 3600
        return sent["content"]["text"], len(hit.body)


class PushDeer(Service):
    limit, rate, reason = 4000, (60, 60), "错误的Key"
    url = property(lambda self: f"pushdeer://{self.host}/s3cretkey")
    accepted = coded("code", 0, "content", {"result": ['{"counts":1,"logs":[],"success":"ok"}']})
    refused = coded("code", 80501, "error", "错误的Key")
    too_large = worded("Request Entity Too Large", 413)
    too_fast = worded("Too Many Attempts.", 429, **{"Retry-After": "1"})

    def read(self, hit):
        assert hit.query == {"pushkey": "s3cretkey"}
        text = parse_qs(hit.body.decode())["text"][0]  # the phone is pushed nothing else
        return text, len(text.encode())


class ServerChan(Service):
    limit, rate, reason = 32_768, (50, 60), "错误的Key"
    url = property(lambda self: f"{self.site.url}/SCT1Ts3cret.send?title=messagetitle&channel=9")
    accepted = coded("code", 0, "message", "")
    refused = coded("code", 40001, "message", "[AUTH]错误的Key", 400)
    too_large = worded("Request Entity Too Large", 413)
    too_fast = coded("code", 40001, "message", "[AUTH]超过当天的发送次数限制[5]，请稍后再试", 400)

    def read(self, hit):
        self.last = sent = json.loads(hit.body)
        assert len(sent["title"]) <= 32 and len(sent["short"]) <= 64 and "title" not in hit.query
        self.page = MarkdownIt().render(sent["desp"])
        return html.unescape(re.sub("<[^>]+>", "", self.page)), len(sent["desp"].encode())


class Telegram(Service):
    limit, rate, reason = 4096, (20, 60), "chat not found"
    url = "tgram://123456789:s3cret_token/-1001"
    accepted = coded("ok", True, "result", {})
    refused = coded("ok", False, "description", "Bad Request: chat not found", 400)
    too_large = coded("ok", False, "description", "Bad Request: message is too long", 400)
    too_fast = coded("ok", False, "parameters", {"retry_after": 1}, 429)

    def read(self, hit):
        sent = json.loads(hit.body)
        untagged = re.sub("</?b>", "", sent["text"])
        assert sent["parse_mode"] == "HTML" and "<" not in untagged
        text = html.unescape(untagged)
        self.chat = sent["chat_id"]
        return text, len(text.encode("utf-16-le")) // 2


class Slack(Service):
    limit, rate, reason = 40_000, (1, 1), "channel_is_archived"
    url = property(lambda self: f"{self.site.url}/services/T000/B000/s3cret")
    accepted = worded("ok")
    refused = worded("channel_is_archived", 410)
    too_large = worded("msg_too_long", 400)
    too_fast = worded("rate_limited", 429, **{"Retry-After": "1"})

    def read(self, hit):
        text = json.loads(hit.body)["attachments"][0]["text"]
        assert "<" not in text
        return html.unescape(text[:8000]), len(text)


class Discord(Service):
    limit, rate, reason = 2000, (5, 2), "Unknown Webhook"
    url = property(lambda self: f"{self.site.url}/api/webhooks/1234/s3cret-token")
    accepted = coded("id", "1", "type", 0)
    refused = coded("code", 10015, "message", "Unknown Webhook", 404)
    too_large = coded("code", 50035, "errors", {"content": "Must be 2000 or fewer in length."}, 400)
    too_fast = coded("retry_after", 0.2, "message", "You are being rate limited.", 429)

    def read(self, hit):
        assert hit.query["wait"] == "true"
        text = json.loads(hit.body)["content"]
        return re.sub(r"\\(\W|_)|[*_~|`]", r"\1", text), len(text)


class Bark(Service):
    limit, reason = 4096, "failed to get device token"
    url = property(lambda self: f"bark://{self.host}/s3cretdevice")
    accepted = coded("code", 200, "message", "success")
    refused = coded("code", 400, "message", "failed to get device token", 400)
    too_large = coded("code", 500, "message", "push failed: PayloadTooLarge", 500)
    too_fast = worded("Too Many Requests", 429, **{"Retry-After": "1"})

    def read(self, hit):
        self.last = sent = json.loads(hit.body)
        return sent["body"], len(json.dumps(sent, ensure_ascii=False).encode()) + 150


class Ntfy(Service):
    limit, reason = 4096, "forbidden"
    url = property(lambda self: f"ntfy://{self.host}/s3cret-topic?mode=private")
    accepted = coded("id", "x", "event", "message")
    refused = coded("code", 40301, "error", "forbidden", 403)
    too_large = coded("code", 41303, "error", "JSON body too large", 413)
    too_fast = coded("code", 42901, "error", "limit reached: too many requests", 429)

    def read(self, hit):
        text = json.loads(hit.body)["message"]  # a file, which is what a long text becomes, is no JSON
        return text, len(text.encode())


class Program(Service):
    reason = "not today"
    url = property(lambda self: f"{self.site.url}/in/s3cret")
    accepted = worded("", 204)
    refused = coded("ok", False, "error", "not today")
    too_large = worded("", 413)
    too_fast = worded("", 429, **{"Retry-After": "1"})

    def read(self, hit):
        self.last = json.loads(hit.body)
        return self.last["message"], len(hit.body)


class JsonUrl(Program):
    url = property(lambda self: f"json://{self.host}/in/s3cret")


class Mail(Service):
    """A real SMTP server."""

    limit, reason = 10_000_000, "looks like spam"
    url = property(
        lambda self: f"mailto://127.0.0.1:{self.port}?from=watch@example.org&to=fan@example.org&mode=insecure"
    )

    def __init__(self, **options):
        self.options = {"ready_timeout": 30, "server_hostname": "localhost", **options}
        super().__init__()

    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.messages, self.delivered, self.unknown, self.seconds = [], [], set(), 0
        self.server = Controller(self, "127.0.0.1", self.port, **self.options)
        self.server.start()

    def close(self):
        self.server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        outcome = self.judge(message.get_body(("html", "plain")).get_content(), len(envelope.content))
        self.messages += [message] * (outcome == "accepted")
        self.delivered += envelope.rcpt_tos * (outcome == "accepted")
        await asyncio.sleep(self.seconds)
        return {
            "accepted": "250 OK",
            "refused": "554 5.7.1 It looks like spam",
            "too_large": "552 5.3.4 Message size exceeds fixed limit",
            "too_fast": "451 4.7.0 Rate limited, try again later",
        }[outcome]


ALL = [
    WeCom,
    DingTalk,
    Feishu,
    PushDeer,
    ServerChan,
    Telegram,
    Slack,
    Discord,
    Bark,
    Ntfy,
    Program,
    JsonUrl,
    Mail,
]
