"""What a message says, and how alerts are packed into messages of a channel's size."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hotspider.storage.alerts import Alert

MAX_TITLE = 300
MAX_URL = 2000
_BETWEEN = "\n\n"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
# Discord, Feishu and WeCom obey these even in plain text, and would ring everyone in the room.
_MENTION = re.compile(r"<(?=at\b|[@!#])|@(?=everyone|here|all\b)", re.IGNORECASE)


@dataclass(slots=True)
class Message:
    """`texts` has several parts only for a single alert that is too long for the channel."""

    alerts: list[Alert]
    texts: list[str]


def one_line(text: str) -> str:
    line = _CONTROL_CHARACTERS.sub(" ", text).strip()
    return line if len(line) <= MAX_TITLE else line[: MAX_TITLE - 1] + "…"


def describe(alert: Alert) -> str:
    place = f"{alert.source} #{alert.rank}" if alert.rank else alert.source
    lines = [
        alert.title,
        alert.excerpt,
        None if alert.kind == "failure" else ", ".join([place, *alert.also_on]),
    ]
    text = "\n".join(one_line(line) for line in lines if line)
    if alert.url and re.fullmatch(rf"https?://[^\s\x00-\x1f]{{1,{MAX_URL}}}", alert.url):
        text += f"\n{alert.url}"
    return _MENTION.sub("\\g<0>\u200b", text)


def pack(alerts: list[Alert], room: int, size: Callable[[str], int]) -> Iterator[Message]:
    """As few messages as keep the alerts in order and whole, each with a `size` of at most `room`."""
    last, used = None, 0
    for alert in alerts:
        text = describe(alert)
        if last and used + size(_BETWEEN + text) <= room:
            last.alerts.append(alert)
            last.texts[0] += _BETWEEN + text
            used += size(_BETWEEN + text)
            continue
        if last:
            yield last
        last, used = Message([alert], [text]), size(text)
        if used > room:
            last.texts = list(_cut(text, room, size))
    if last:
        yield last


def _cut(text: str, room: int, size: Callable[[str], int]) -> Iterator[str]:
    """Parts that fit. A line, such as the link, is broken only if it cannot fit in a part by itself."""
    part = ""
    for line in text.splitlines(keepends=True):
        for piece in [line] if size(line) <= room else line:
            if part and size(part + piece) > room:
                yield from [part] if part.strip() else []
                part = ""
            part += piece
    yield part
