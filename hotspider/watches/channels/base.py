"""A recipient of notes, and the ways in which sending to it can fail."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from hotspider.errors import HotspiderError

CONNECT_SECONDS = 10
READ_SECONDS = 60  # Apprise waits 4 s, after which a slow channel would get the same message again
_LINK_OR_MARKDOWN = re.compile(r"(https?://[^\s\[\]<>]+)|[\\*_~`|\[\]<]|&(?=#?\w+;)|^[>#=+-]", re.MULTILINE)


class ChannelError(HotspiderError):
    """A message was not delivered."""


class MessageRefused(ChannelError):
    """The service answered and said no, perhaps only to this text."""


class ServerError(MessageRefused):
    """The service is in trouble, which is seldom the text's fault."""


class MessageTooLarge(MessageRefused):
    pass


class TooFast(ChannelError):
    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds
        """For how long the service asks to be left alone, if it says."""


@dataclass(frozen=True, slots=True)
class Note:
    title: str
    text: str
    html: str | None = None
    """For e-mail, in place of the text."""
    records: Sequence[Mapping[str, Any]] = ()
    """For a program, beside the text."""


class Rate(NamedTuple):
    messages: int
    seconds: float


class Recipient(ABC):
    """One address of a service. Its methods block, so they are called in a thread."""

    limit = 32_768
    """The greatest `size` of a title and a text together."""
    rates: Sequence[Rate] = ()
    rest = 60.0
    """Seconds to wait when it says that we are too fast, and not for how long."""
    takes_html = False
    deadline = 120
    """Seconds that one `send` may take."""
    shared_allowance: str | None = None
    """A name for the `rates`, if the service counts all our recipients together."""

    def __init__(self, address: str) -> None:
        self.id = short_hash(address)
        """The same for all URLs of one recipient, which therefore share a pace."""

    def size(self, text: str) -> int:
        """As the service counts it. The sizes of a text's parts add up to at least that of the whole."""
        return len(text.encode())

    @abstractmethod
    def send(self, note: Note) -> None:
        """Returns only if the service has the message. Raises ChannelError."""


def short_hash(secret: str) -> str:
    """Too short to confirm a guess at a password."""
    return blake2b(secret.encode(), digest_size=3).hexdigest()


def json_size(text: str, *, escaped: bool = False) -> int:
    """Its bytes inside a JSON string. `escaped`, as Python writes JSON by default, a hanzi takes six."""
    return len(json.dumps(text, ensure_ascii=escaped).encode()) - len('""')


def escape_markdown(text: str, link: str = "{}") -> str:
    """Links stay links, in the given form."""
    return _LINK_OR_MARKDOWN.sub(lambda found: link.format(found[1]) if found[1] else f"\\{found[0]}", text)


def push_size(text: str) -> int:
    """In the JSON of a push to Apple, which Bark and PushDeer write with six bytes for each of `&<>`."""
    return json_size(text) + 5 * sum(map(text.count, "&<>"))


def utf16_size(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
