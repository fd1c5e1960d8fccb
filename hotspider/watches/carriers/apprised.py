"""Any service that Apprise knows."""

from typing import Any

from apprise import NotifyFormat
from apprise.conversion import convert_between

from hotspider.watches.carriers.base import READ_SECONDS, Carrier, ChannelError, Note
from hotspider.watches.carriers.listening import Heard, listening
from hotspider.watches.carriers.verdicts import Codes, check


class Apprised(Carrier):
    codes: Codes | None = None
    recipients_in: str | None = None
    """The plugin's list of recipients. Each gets a carrier, so that none gets another's repeats."""

    def __init__(self, plugin: Any) -> None:
        recipients = getattr(plugin, self.recipients_in) if self.recipients_in else None
        super().__init__(repr((plugin.url_identifier or plugin.url(), recipients)))
        self.plugin = plugin
        if "limit" not in vars(type(self)):
            self.limit = plugin.body_maxlen
        if self.rates:
            plugin.throttle = lambda **_: None  # its own pace holds for one watch in one process
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, READ_SECONDS)

    def size(self, text: str) -> int:
        """In bytes. Apprise counts characters, but many services count bytes, three a hanzi."""
        target = self.plugin.resolve_format(NotifyFormat.TEXT)
        return len(convert_between(NotifyFormat.TEXT, target, text).encode())  # type: ignore[no-untyped-call]

    def send(self, note: Note) -> None:
        with listening() as heard:
            is_accepted = self.notify(note)
        if not is_accepted or (heard.response is not None and heard.response.ok):
            self.check(heard)
        if not is_accepted:
            raise ChannelError(" ".join(heard.complaints) or "It did not accept the message.")

    def notify(self, note: Note) -> Any:
        # Apprise would drop the lines past its count.
        text = note.text.replace("\n", " ") if self.plugin.body_max_line_count else note.text
        # Declaring text makes Apprise escape it for the channels that take HTML or Markdown.
        return self.plugin.notify(body=text, title=note.title, body_format="text", overflow="split")

    def check(self, heard: Heard) -> None:
        if heard.response is not None:
            check(heard.response, self.codes)
