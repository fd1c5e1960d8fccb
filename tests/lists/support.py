import json
import textwrap
from datetime import UTC, datetime

from hotspider.config.catalogue import parse_source
from hotspider.messages import Reply
from hotspider.parsing.rows import extract

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
URL = "http://example.test/hot/"


def source_of(config, url=URL):
    return parse_source(f"url: '{url}'\ndelay: 0\n{textwrap.dedent(config)}", "hot")


def as_bytes(body):
    if isinstance(body, dict | list):
        body = json.dumps(body, ensure_ascii=False)
    return body.encode() if isinstance(body, str) else body


def extraction(config, body, **reply):
    return extract(source_of(config), Reply(url=URL, body=as_bytes(body), **reply), NOW)


def entries(config, body, **reply):
    return extraction(config, body, **reply).entries


def titles(config, body, **reply):
    return [entry.title for entry in entries(config, body, **reply)]
