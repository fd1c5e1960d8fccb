import pytest

from hotspider.watches import sender
from hotspider.watches.channels.base import Rate
from tests.watches.services import Telegram

SPEED = 100


@pytest.fixture
def start(monkeypatch):
    """`start(kind)` gives a stand-in. Its minute, and ours, pass a hundred times as fast."""
    started, seconds_to_turn = [], sender.seconds_to_turn

    def hurried(turns, rates, now):
        return seconds_to_turn(turns, [Rate(rate.messages, rate.seconds / SPEED) for rate in rates], now)

    def start(kind):
        started.append(service := kind())
        service.speed = SPEED
        if kind is Telegram:
            monkeypatch.setattr(
                "apprise.plugins.telegram.NotifyTelegram.notify_url", f"{service.site.url}/bot"
            )
        return service

    monkeypatch.setattr(sender, "seconds_to_turn", hurried)
    yield start
    for service in started:
        service.close()
