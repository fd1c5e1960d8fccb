"""The services of the manual, each with the limits and the answers that its documentation states.

Most go through Apprise. Plain webhooks, and what Apprise cannot send in full, make their own request.
"""

import hmac
import html
import json
import time
from base64 import b64encode
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote

import requests
from apprise import NotifyFormat

from hotspider import __version__
from hotspider.watches.channels.apprise_services import Apprised, ChannelSession, Heard
from hotspider.watches.channels.base import (
    CONNECT_SECONDS,
    READ_SECONDS,
    ChannelError,
    MessageRefused,
    Note,
    Rate,
    Recipient,
    escape_markdown,
    json_size,
    push_size,
    utf16_size,
)
from hotspider.watches.channels.responses import Codes, body_of, check


class WeCom(Apprised):
    limit = 2048
    rates = (Rate(20, 60),)
    codes = Codes(("errcode",), too_large=(45002,), too_fast=(45009, 45033))


class DingTalk(Apprised):
    """The request's body may have 20,000 bytes."""

    limit = 19_500
    rates = (Rate(20, 60),)
    rest = 600
    codes = Codes(("errcode",), too_large=(101002, 460101), too_fast=(130101, 410100, 660026))

    def __init__(self, plugin: Any) -> None:
        super().__init__(plugin)
        sign = plugin.get_signature
        plugin.get_signature = lambda: map(unquote, sign())  # Apprise would percent-encode it twice

    def size(self, text: str) -> int:
        return json_size(text, escaped=True)


class PushDeer(Apprised):
    """Only its `text` is pushed to the phone, so that holds the whole message."""

    limit = 3000
    rates = (Rate(60, 60),)
    codes = Codes(("code",))

    def size(self, text: str) -> int:
        return push_size(text)

    def notify(self, note: Note) -> Any:
        return self.plugin.send(body=f"{note.title}\n{note.text}")

    def check(self, heard: Heard) -> None:
        super().check(heard)
        content = body_of(heard.response).get("content") if heard.response is not None else None
        if isinstance(content, dict) and content.get("result") in (False, []):
            raise MessageRefused("It reached no device. Check the key, and that a device is signed in.")


class Telegram(Apprised):
    limit = 4096
    rates: Sequence[Rate] = (Rate(1, 1),)

    def __init__(self, plugin: Any) -> None:
        super().__init__(plugin)
        if any(str(chat).startswith(("-", "@")) for chat, _ in plugin.targets):  # a group or a channel
            self.rates = (*self.rates, Rate(20, 60))

    def size(self, text: str) -> int:
        return utf16_size(text)

    def notify(self, note: Note) -> Any:
        # `notify` would undo the escapes, and then drop whatever looks like a tag.
        body = f"<b>{html.escape(note.title, quote=False)}</b>\n{html.escape(note.text, quote=False)}"
        return self.plugin.send(body=body, body_format=NotifyFormat.HTML, body_passthrough=False)


class Slack(Apprised):
    """It cuts an attachment at 8,000 characters, and refuses a block of over 3,000."""

    limit = 7900
    rates = (Rate(1, 1),)

    def __init__(self, plugin: Any) -> None:
        super().__init__(plugin)
        if plugin.use_blocks:
            self.limit = 2900

    def size(self, text: str) -> int:
        return utf16_size(html.escape(text, quote=False))


class Discord(Apprised):
    limit = 2000
    rates = (Rate(5, 2), Rate(30, 60))

    def __init__(self, plugin: Any) -> None:
        super().__init__(plugin)
        plugin.webhook_token += "?wait=true"  # else it reports no error for a message that it does not keep

    def size(self, text: str) -> int:
        return utf16_size(escape_markdown(text))

    def notify(self, note: Note) -> Any:
        title, body, form = escape_markdown(note.title), escape_markdown(note.text), NotifyFormat.TEXT
        return self.plugin.send(body=body, title=title, body_format=form, body_passthrough=True)


class Bark(Apprised):
    """One of Apple's pushes has 4,096 bytes in all."""

    limit = 3000
    rates = (Rate(1, 1),)

    def size(self, text: str) -> int:
        return push_size(text)

    def check(self, heard: Heard) -> None:
        super().check(heard)
        body = body_of(heard.response) if heard.response is not None else {}
        if body.get("code", 200) != 200:
            raise MessageRefused(f"It answered: {body.get('message')} (code {body['code']}).")


class Ntfy(Apprised):
    """A message of over 4,096 bytes becomes a file, and so, in Apprise, does a request of over 8,000."""

    limit = 3800
    rates: Sequence[Rate] = ()

    def __init__(self, plugin: Any) -> None:
        if plugin.mode == "cloud" or plugin.host == "ntfy.sh":
            self.rates, self.shared_allowance = (Rate(60, 300),), "ntfy.sh"
            if not (plugin.user or plugin.token):  # an account may have paid for more
                # Its 250 a day must last: after a burst of 106, one message every ten minutes.
                self.rates = (*self.rates, *(Rate(106 + step, 600 * step) for step in range(1, 145)))
        super().__init__(plugin)

    def size(self, text: str) -> int:
        return max(len(text.encode()), (json_size(text, escaped=True) + 1) // 2)


class Json(Apprised):
    def __init__(self, plugin: Any) -> None:
        super().__init__(plugin)
        self._own_keys = dict(plugin.payload_extras)

    def notify(self, note: Note) -> Any:
        self.plugin.payload_extras = {"alerts": list(note.records), **self._own_keys}
        return super().notify(note)


BY_PLUGIN: dict[str, type[Apprised]] = {
    "NotifyBark": Bark,
    "NotifyDingTalk": DingTalk,
    "NotifyDiscord": Discord,
    "NotifyJSON": Json,
    "NotifyNtfy": Ntfy,
    "NotifyPushDeer": PushDeer,
    "NotifySlack": Slack,
    "NotifyTelegram": Telegram,
    "NotifyWeComBot": WeCom,
}


class Webhook(Recipient):
    """Its JSON is that of a `json://` URL."""

    def __init__(self, url: str, *, may_be_bark: bool = False) -> None:
        super().__init__(url)
        self._url, self._may_be_bark = url, may_be_bark

    def send(self, note: Note) -> None:
        prose = {
            "version": "1.0",
            "title": note.title,
            "message": note.text,
            "attachments": [],
            "type": "info",
            **({"body": note.text} if self._may_be_bark else {}),
        }
        check(_post(self._url, {**prose, "alerts": note.records}))


class Feishu(Recipient):
    """And Lark. The request's body may have 20 KB."""

    limit = 19_700
    rates = (Rate(5, 1), Rate(100, 60))
    _codes = Codes(("code", "StatusCode"), too_large=(19036,), too_fast=(11232,))

    def __init__(self, url: str, secret: str | None) -> None:
        super().__init__(url.rstrip("/").rpartition("/")[2])
        self._url, self._secret = url, secret

    def size(self, text: str) -> int:
        return json_size(text)

    def send(self, note: Note) -> None:
        payload = {"msg_type": "text", "content": {"text": f"{note.title}\n{note.text}"}}
        if self._secret:  # the secret is a part of the key, and what is signed is empty
            now = str(int(time.time()))
            signature = hmac.digest(f"{now}\n{self._secret}".encode(), b"", "sha256")
            payload |= {"timestamp": now, "sign": b64encode(signature).decode()}
        check(_post(self._url, payload), self._codes)


class ServerChan(Recipient):
    """Server酱. A title holds 32 characters, a card 64, and the text 32 KB of Markdown."""

    limit = 30_000
    rates = (Rate(50, 60),)
    _codes = Codes(("code",))

    def __init__(self, url: str) -> None:
        self._url, _, query = url.partition("?")
        self._options = dict(parse_qsl(query))
        super().__init__(self._url.rpartition("/")[2])

    def size(self, text: str) -> int:
        return len(self._markdown(text).encode())

    def send(self, note: Note) -> None:
        is_cut = len(note.title) > 32
        prose = {
            "title": note.title[:31] + "…" if is_cut else note.title,
            "desp": self._markdown(f"{note.title}\n{note.text}" if is_cut else note.text),
            "short": " ".join(note.text.split())[:64],
        }
        check(_post(self._url, self._options | prose), self._codes)

    def _markdown(self, text: str) -> str:
        return escape_markdown(text, link="<{}>").replace("\n", "  \n")


def _post(url: str, payload: dict[str, Any]) -> requests.Response:
    headers = {"Content-Type": "application/json; charset=utf-8", "User-Agent": f"hotspider/{__version__}"}
    body = json.dumps(payload, ensure_ascii=False).encode()
    try:
        with ChannelSession() as session:
            return session.post(url, data=body, headers=headers, timeout=(CONNECT_SECONDS, READ_SECONDS))
    except requests.RequestException as error:  # its text has the URL
        raise ChannelError(f"It could not be reached ({type(error).__name__}).") from None
