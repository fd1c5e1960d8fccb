"""E-mail. Apprise reads the URL and writes the message, but cannot say who took it, or wait long enough."""

import smtplib
import ssl
from contextlib import closing, suppress
from typing import Any

from apprise import NotifyFormat

from hotspider.watches.channels.base import (
    ChannelError,
    MessageRefused,
    MessageTooLarge,
    Note,
    Rate,
    Recipient,
    TooFast,
)

_GREETING_SECONDS = 20
_ACCEPTING_SECONDS = 600  # RFC 5321, 4.5.3.2.6: a sender who gives up sooner causes duplicates


class Email(Recipient):
    """The envelope names one recipient, so that one who is refused brings no repeats to the others."""

    limit = 500_000
    rates = (Rate(1, 1),)
    takes_html = True
    deadline = Recipient.deadline + _ACCEPTING_SECONDS

    def __init__(self, plugin: Any, name: Any, address: str) -> None:
        super().__init__(repr((plugin.url_identifier, [(name, address)])))
        self._plugin, self._address = plugin, address

    @classmethod
    def for_each_recipient(cls, plugin: Any) -> list[Recipient]:
        copied = [(False, address) for address in sorted({*plugin.cc, *plugin.bcc})]
        once_each = {address.lower(): (name, address) for name, address in [*copied, *plugin.targets]}
        return [cls(plugin, *recipient) for recipient in once_each.values()] if plugin.targets else []

    def send(self, note: Note) -> None:
        try:
            self._submit(self._written(note))
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(*error.recipients[self._address]) from None
        except smtplib.SMTPResponseException as error:
            raise _refusal(error.smtp_code, error.smtp_error) from None
        except OSError as error:
            raise ChannelError(f"It could not be reached ({str(error).rstrip('.')}).") from None

    def _written(self, note: Note) -> str:
        plugin = self._plugin
        to = [one for one in plugin.targets if one[1] == self._address] or plugin.targets[:1]
        alike = (
            "from_addr",
            "cc",
            "bcc",
            "reply_to",
            "smtp_host",
            "headers",
            "names",
            "pgp",
            "pgp_mode",
            "tzinfo",
        )
        (message,) = plugin.prepare_emails(
            subject=note.title,
            body=note.html or note.text,
            notify_format=NotifyFormat.HTML if note.html else NotifyFormat.TEXT,
            to=to,
            **{key: getattr(plugin, key) for key in alike},
        )
        return str(message.body)

    def _submit(self, message: str) -> None:
        plugin, tls = self._plugin, ssl.create_default_context()
        if not plugin.verify_certificate:
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        timeout = max(plugin.socket_connect_timeout, _GREETING_SECONDS)
        server = (
            smtplib.SMTP_SSL(plugin.smtp_host, plugin.port, timeout=timeout, context=tls)
            if plugin.secure_mode == "ssl"
            else smtplib.SMTP(plugin.smtp_host, plugin.port, timeout=timeout)
        )
        with closing(server):
            if plugin.secure_mode == "starttls":
                server.starttls(context=tls)
            if plugin.user and plugin.password:
                server.login(plugin.user, plugin.password)
            assert server.sock
            server.sock.settimeout(_ACCEPTING_SECONDS)
            server.sendmail(plugin.from_addr[1], [self._address], message)
            with suppress(OSError):  # it has the message, whatever it says now
                server.sock.settimeout(1)
                server.quit()


def _refusal(code: int, reply: bytes | str) -> ChannelError:
    """The codes are those of RFC 5321."""
    words = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    reason = f"It answered: {' '.join(words.split()).rstrip('.')} (code {code})."
    kind = TooFast if code in (421, 450, 451, 452) else MessageTooLarge if code == 552 else MessageRefused
    return kind(reason)
