"""A small HTTP server on loopback that keeps a log of what it was asked."""

import json
import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl


@dataclass
class Hit:
    """One request. `target` is the path and query, exactly as sent."""

    at: float
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2]))


@dataclass
class Answer:
    """A body that is an iterator is streamed, and ends when the connection closes."""

    body: str | bytes | Iterable[bytes] = b""
    status: int = 200
    type: str | None = "text/html; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, data: Any, **keywords: Any) -> Self:
        return cls(json.dumps(data, ensure_ascii=False), type="application/json", **keywords)

    @classmethod
    def redirect(cls, location: str, status: int = 302) -> Self:
        return cls(status=status, headers={"Location": location})


Route = str | bytes | Answer | Callable[[Hit], str | bytes | Answer]


class LocalSite(ThreadingHTTPServer):
    """Answers from `routes`: by path and query, else by path, else `*`, else with 404."""

    request_queue_size = 256

    def __init__(self, routes: dict[str, Route] | None = None, address: str = "127.0.0.1", port: int = 0):
        super().__init__((address, port), _Handler)
        self.routes = routes or {}
        self.hits: list[Hit] = []
        self.url = f"http://{address}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_bind(self) -> None:
        # HTTPServer's own would look the address up in DNS.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def targets(self) -> list[str]:
        """What was asked for, in order, apart from robots.txt."""
        return [hit.target for hit in self.hits if hit.path != "/robots.txt"]

    def answer(self, hit: Hit) -> Answer:
        if hit.target == "/sitemap.xml" and hit.target not in self.routes:
            return Answer(status=404)  # any crawl of a site may try it, so it is no news for the log
        self.hits.append(hit)
        routes = (self.routes[key] for key in (hit.target, hit.path, "*") if key in self.routes)
        route = next(routes, Answer(status=404))
        result = route(hit) if callable(route) else route
        return result if isinstance(result, Answer) else Answer(result)

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: LocalSite

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        arrived = time.time()
        headers = {name.lower(): value for name, value in self.headers.items()}
        sent = self.rfile.read(int(headers.get("content-length", 0)))
        answer = self.server.answer(Hit(arrived, self.command, self.path, headers, sent))
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        framing = {"Content-Length": str(len(body))} if isinstance(body, bytes) else {"Connection": "close"}
        self.send_response(answer.status)
        for name, value in {"Content-Type": answer.type, **framing, **answer.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD" and answer.status != 304:
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    do_HEAD = do_POST = do_PUT = do_OPTIONS = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """`hits` is the log."""
