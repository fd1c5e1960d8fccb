"""The services of the manual, each with the limits and the answers that its documentation states."""

import html
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from apprise import NotifyFormat

from hotspider.watches.carriers.apprised import Apprised
from hotspider.watches.carriers.base import (
    Note,
    Rate,
    Refused,
    escape_markdown,
    json_size,
    push_size,
    utf16_size,
)
from hotspider.watches.carriers.listening import Heard
from hotspider.watches.carriers.verdicts import Codes, body_of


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
            raise Refused("It reached no device. Check the key, and that a device is signed in.")


class Telegram(Apprised):
    limit = 4096
    rates: Sequence[Rate] = (Rate(1, 1),)
    recipients_in = "targets"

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
    recipients_in = "channels"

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
    recipients_in = "targets"

    def size(self, text: str) -> int:
        return push_size(text)

    def check(self, heard: Heard) -> None:
        super().check(heard)
        body = body_of(heard.response) if heard.response is not None else {}
        if body.get("code", 200) != 200:
            raise Refused(f"It answered: {body.get('message')} (code {body['code']}).")


class Ntfy(Apprised):
    """A message of over 4,096 bytes becomes a file, and so, in Apprise, does a request of over 8,000."""

    limit = 3800
    rates: Sequence[Rate] = ()
    recipients_in = "topics"

    def __init__(self, plugin: Any) -> None:
        if plugin.mode == "cloud" or plugin.host == "ntfy.sh":
            self.rates, self.shared_allowance = (Rate(60, 300),), "ntfy.sh"
            if not (plugin.user or plugin.token):  # an account may have paid for more
                # Its 250 a day must last: after a burst of 106, one message every ten minutes.
                self.rates = (*self.rates, *(Rate(106 + step, 600 * step) for step in range(1, 145)))
        super().__init__(plugin)

    def size(self, text: str) -> int:
        return max(len(text.encode()), (json_size(text, escaped=True) + 1) // 2)


class ToDevices(Apprised):
    recipients_in = "targets"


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
    "NotifyPushBullet": ToDevices,
    "NotifyPushover": ToDevices,
    "NotifySlack": Slack,
    "NotifyTelegram": Telegram,
    "NotifyWeComBot": WeCom,
}
