import json
import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from hotspider.demo.server import Answer
from tests.watches.bench import Bench


class Webhook:
    """Takes what Apprise posts to json://. Only what it accepts is in `messages`."""

    def __init__(self, serve):
        self.accepts, self.messages = lambda message: True, []
        self.site = serve({"*": self._answer})
        self.url = self.site.url.replace("http", "json") + "/hook"

    def _answer(self, hit):
        message = json.loads(hit.body)
        if not self.accepts(message):
            return Answer(status=500)
        self.messages.append(message)
        return "ok"

    def times(self, text):
        return sum(message["message"].count(text) for message in self.messages)


class Mailbox:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mailto://127.0.0.1:{self.port}?from=watch@example.org&to=fan@example.org&mode=insecure"
        self.messages = []

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def webhook(serve):
    return Webhook(serve)


@pytest.fixture
def other_webhook(serve):
    return Webhook(serve)


@pytest.fixture
def mailbox():
    mailbox = Mailbox()
    server = Controller(mailbox, "127.0.0.1", mailbox.port, ready_timeout=30, server_hostname="localhost")
    server.start()
    yield mailbox
    server.stop()


@pytest.fixture
def bench(project, monkeypatch, caplog):
    monkeypatch.chdir(project.folder)
    yield Bench(project)
    assert not [record for record in caplog.get_records("call") if record.exc_info]
