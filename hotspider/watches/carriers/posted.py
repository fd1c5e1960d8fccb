"""The carriers that make their own request: Feishu, which Apprise cannot sign for, and plain webhooks."""

import hmac
import json
import time
from base64 import b64encode
from typing import Any

import requests

from hotspider import __version__
from hotspider.watches.carriers.base import (
    CONNECT_SECONDS,
    READ_SECONDS,
    Carrier,
    ChannelError,
    Note,
    Rate,
    json_size,
)
from hotspider.watches.carriers.verdicts import Codes, check


class Webhook(Carrier):
    """Its JSON is that of a `json://` URL."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._url = url

    def send(self, note: Note) -> None:
        prose = {
            "version": "1.0",
            "title": note.title,
            "message": note.text,
            "attachments": [],
            "type": "info",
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


def _post(url: str, payload: dict[str, Any]) -> requests.Response:
    headers = {"Content-Type": "application/json; charset=utf-8", "User-Agent": f"hotspider/{__version__}"}
    body = json.dumps(payload, ensure_ascii=False).encode()
    try:
        return requests.post(url, data=body, headers=headers, timeout=(CONNECT_SECONDS, READ_SECONDS))
    except requests.RequestException as error:  # its text has the URL
        raise ChannelError(f"It could not be reached ({type(error).__name__}).") from None
