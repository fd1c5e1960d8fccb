from itertools import pairwise

from hotspider.config.source import Source
from hotspider.demo.server import Answer
from hotspider.fetching.requests import request_for


def call(url, *, delay=0, concurrency=1, robots=None, name="test", **keywords):
    source = Source(name=name, revisit=60, delay=delay, concurrency=concurrency, robots=robots)
    return request_for(url, source=source, **keywords)


def robots(text, **keywords):
    return Answer(text, type="text/plain", **keywords)


def in_turn(*answers):
    """A route that gives each answer once, and the last for ever."""
    waiting = list(answers)
    return lambda hit: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def gaps(site):
    return [later - earlier for earlier, later in pairwise(sorted(hit.at for hit in site.hits))]


def hang_up(hit):
    """A route that closes the connection without a word."""
    raise ConnectionResetError
