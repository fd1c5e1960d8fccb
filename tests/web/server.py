"""The real server in this process, on a free loopback port."""

import asyncio
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import requests

from hotspider.query.engine import open_engine
from hotspider.web.server import create_app, listen, serve_forever, url_of
from hotspider.web.yql import YQL_PATH
from tests.query.engine import entered


@dataclass
class Server:
    url: str

    @property
    def yql_url(self):
        return self.url + YQL_PATH

    def get(self, path, headers=None, **parameters):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(
                self.url + path, params=parameters, headers=headers, allow_redirects=False, timeout=60
            )

    def yql(self, statement, headers=None, **parameters):
        return self.get(YQL_PATH, headers, q=statement, **{"format": "json", **parameters})

    def query(self, statement, **parameters):
        response = self.yql(statement, **parameters)
        assert response.status_code == 200, response.text
        return response.json()["query"]


@contextmanager
def running_server(options, allow_private=False, **flags):
    @asynccontextmanager
    async def serving(listener):
        async with open_engine(options) as engine:
            task = asyncio.create_task(
                serve_forever(create_app(engine, allow_private=allow_private, **flags), listener)
            )
            yield
            task.cancel()
            await asyncio.wait([task])

    with listen("127.0.0.1", 0, options) as listener, entered(serving(listener)):
        yield Server(url_of(listener))


CROSS_SITE = [
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    {"Sec-Fetch-Site": "same-site"},
    {"Origin": "http://other.invalid"},
    {"Origin": "null"},
    {"Referer": "http://127.0.0.1:1/page"},
]
