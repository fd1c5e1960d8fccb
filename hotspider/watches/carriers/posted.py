"""The carriers that make their own request: plain webhooks, and what Apprise cannot send in full."""

import hmac
import json
import time
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl

import requests

from hotspider import __version__
from hotspider.watches.carriers.base import (
    CONNECT_SECONDS,
    READ_SECONDS,
    Carrier,
    ChannelError,
    Note,
    Rate,
    escape_markdown,
    json_size,
)
from hotspider.watches.carriers.listening import ChannelSession
from hotspider.watches.carriers.verdicts import Codes, check


class Webhook(Carrier):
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


class Feishu(Carrier):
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


class ServerChan(Carrier):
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
