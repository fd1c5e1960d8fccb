import json

import pytest

from hotspider.demo.server import Answer
from tests.watches.bench import Bench
from tests.watches.services import Mail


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


@pytest.fixture
def webhook(serve):
    return Webhook(serve)


@pytest.fixture
def other_webhook(serve):
    return Webhook(serve)


@pytest.fixture
def mailbox():
    mailbox = Mail()
    yield mailbox
    mailbox.close()


@pytest.fixture
def bench(project, monkeypatch, caplog):
    monkeypatch.chdir(project.folder)
    yield Bench(project)
    assert not [record for record in caplog.get_records("call") if record.exc_info]
