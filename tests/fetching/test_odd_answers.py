import socketserver
import threading

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause
from hotspider.messages import Validators
from tests.fetching.calls import call, gaps, hang_up, in_turn, robots


@pytest.fixture
def raw_site():
    """`raw_site(answer)` gives the URL of a server that sends those very bytes for any page."""
    servers = []

    def start(answer):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                is_robots = b"/robots.txt" in self.request.recv(65536)
                self.request.sendall(b"HTTP/1.0 404 No\r\n\r\n" if is_robots else answer)

        servers.append(server := socketserver.TCPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_address[1]}/"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_malformed_answer_is_a_network_error(raw_site, fetch):
    ok = b"HTTP/1.1 200 OK\r\n"
    answers = {
        "not HTTP": b"SSH-2.0\r\n",
        "bad length": ok + b"Content-Length: many\r\n\r\nx",
        "short body": ok + b"Content-Length: 9\r\n\r\nx",
        "bad chunk": ok + b"Transfer-Encoding: chunked\r\n\r\nzz\r\nx",
        "not gzip": ok + b"Content-Encoding: gzip\r\n\r\nplain text",
        "endless header": ok + b"X: " + b"x" * 70_000 + b"\r\n\r\n",
    }
    errors = fetch(*(call(raw_site(answer)) for answer in answers.values()))
    causes = {name: getattr(error, "cause", error) for name, error in zip(answers, errors, strict=True)}
    assert causes == dict.fromkeys(answers, Cause.NETWORK)


def test_a_dropped_connection_is_tried_again_only_at_the_hosts_pace(serve, fetch):
    site = serve({"/robots.txt": robots("User-agent: *\nCrawl-delay: 0.1"), "/": hang_up})
    assert fetch(call(site.url)).cause is Cause.NETWORK
    assert len(site.targets()) == 3
    assert min(gaps(site)) >= 0.1


@pytest.mark.parametrize(("encoding", "target"), [("utf-8", "/%E7%83%AD"), ("gbk", "/%C8%C8")])
def test_the_bytes_of_a_location_are_requested_as_they_came(serve, fetch, encoding, target):
    site = serve({"/a": Answer.redirect("/热".encode(encoding).decode("latin-1"))})
    fetch(call(f"{site.url}/a"))
    assert site.targets() == ["/a", target]


def test_a_cookie_or_validator_that_cannot_be_sent_back_is_left_out(serve, fetch):
    site = serve({"/a": Answer(status=302, headers={"Location": "/b", "Set-Cookie": "a=\x01"}), "/b": "ok"})
    replies = fetch(call(f"{site.url}/a"), call(f"{site.url}/b", validators=Validators("\x01"), name="other"))
    assert [getattr(reply, "body", reply) for reply in replies] == [b"ok", b"ok"]


@pytest.mark.parametrize("header", ["0", "Mon, 01 Jan 99999999999999999999 00:00:00 GMT"])
def test_a_useless_retry_after_backs_off_like_none(serve, fetch, header):
    site = serve({"/": in_turn(Answer(status=429, headers={"Retry-After": header}), "ok")})
    assert fetch(call(site.url)).body == b"ok"
    assert gaps(site)[-1] >= 1


def test_a_sources_delay_holds_for_the_next_run_too(serve, fetch):
    site = serve({"*": "ok"})
    fetch(call(site.url, delay=0.7))
    fetch(call(site.url, delay=0))
    assert min(gaps(site)) >= 0.7
