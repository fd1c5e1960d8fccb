"""An answer that is not whole is a failure, and is asked for again."""

import gzip
import random
import socket
import socketserver
import struct
import sys
import threading
import time
import zlib
from importlib import import_module

import brotli
import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause
from tests.fetching.calls import call, in_turn

BODY = random.Random(1).randbytes(40_000).hex().encode() + bytes(900_000)
zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
PACKED = [
    ("gzip", gzip.compress(BODY)),
    ("gzip", gzip.compress(BODY[:9]) + gzip.compress(BODY[9:])),
    ("deflate", zlib.compress(BODY)),
    ("deflate", zlib.compress(BODY, wbits=-15)),
    ("br", brotli.compress(BODY, quality=1)),
    ("zstd", zstd.compress(BODY)),
]


@pytest.mark.parametrize(("coding", "packed"), PACKED, ids=range(len(PACKED)))
def test_half_a_compressed_stream_is_asked_for_again(serve, fetch, coding, packed):
    half, whole = (Answer(body, headers={"Content-Encoding": coding}) for body in (packed[:20_000], packed))
    site = serve({"/": in_turn(half, whole), "/half": half})
    mended, failed = fetch(call(site.url), call(f"{site.url}/half"))
    assert mended.body == BODY
    assert (failed.cause, "cut short" in failed.message) == (Cause.NETWORK, True)


def test_junk_after_the_stream_and_a_redirects_body_do_no_harm(serve, fetch):
    gzipped = {"Content-Encoding": "gzip"}
    routes = {
        "/": Answer("Moved", 302, headers={**gzipped, "Location": "/new"}),
        "/new": Answer(gzip.compress(b"fine") + b"\n<!-- 3 ms -->", headers=gzipped),
    }
    assert fetch(call(serve(routes).url)).body == b"fine"


def test_a_reset_in_a_body_of_unstated_length_is_asked_for_again(fetch):
    answers = [b"half", b"whole"]

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            body = b"" if b"/robots.txt" in self.request.recv(65536) else answers.pop(0)
            self.request.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + body)
            if body == b"half":
                time.sleep(0.1)
                self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.request.close()

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        assert fetch(call(f"http://127.0.0.1:{server.server_address[1]}/")).body == b"whole"
        server.shutdown()


def test_a_short_body_is_told_in_words(serve, fetch):
    site = serve({"/": Answer(iter([b"x"]), headers={"Content-Length": "9"})})
    assert fetch(call(site.url)).message.endswith("failed: its answer was cut short, or is damaged.")
