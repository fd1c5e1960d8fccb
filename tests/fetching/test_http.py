import gzip
import itertools
import logging
import ssl
import subprocess
import time

import pytest

from hotspider import __version__
from hotspider.demo.server import Answer
from hotspider.errors import Cause, SourceError
from hotspider.fetching import guard
from hotspider.fetching.guard import is_public
from hotspider.fetching.part_file import PartFile
from hotspider.messages import Validators
from tests.fetching.calls import call, hang_up, in_turn, robots


@pytest.mark.parametrize(
    "target", ["/a%26b", "/a%2Bb", "/?123", "/?q=%23%E8%AF%9D%E9%A2%98%23", "/?q=%C8%C8&b=2&a=1"]
)
def test_a_url_is_requested_as_written(serve, fetch, target):
    site = serve({"*": "ok"})
    fetch(call(site.url + target))
    assert site.targets() == [target]


def test_the_user_agent_names_hotspider_and_the_contact(serve, fetch, project):
    project.env["HOTSPIDER_CONTACT"] = "mailto:me@example.org"
    site = serve({"*": "ok"})
    fetch(call(site.url))
    assert {hit.headers["user-agent"] for hit in site.hits} == {
        f"hotspider/{__version__} (+mailto:me@example.org)"
    }


def test_a_page_that_sets_a_cookie_and_redirects_to_itself_arrives(serve, fetch):
    def gate(hit):
        return hit.headers["cookie"] if "seen" in hit.headers["cookie"] else bounce

    bounce = Answer(status=302, headers={"Location": "/a", "Set-Cookie": "seen=1"})
    site = serve({"/a": gate})
    assert fetch(call(f"{site.url}/a", headers={"Cookie": "mine=2"})).body == b"mine=2; seen=1"


def test_a_redirect_loop_is_an_error(serve, fetch):
    site = serve({"/a": Answer.redirect("/b"), "/b": Answer.redirect("/a")})
    assert fetch(call(f"{site.url}/a")).cause is Cause.REDIRECT
    assert len(site.targets()) == 11


@pytest.mark.parametrize("location", ["file:///etc/hostname", "ftp://127.0.0.1/", "data:text/plain,x"])
def test_only_http_is_ever_fetched(serve, fetch, location):
    site = serve({"/a": Answer.redirect(location)})
    assert fetch(call(f"{site.url}/a")).cause is Cause.REDIRECT
    with pytest.raises(SourceError) as direct:
        call(location)
    assert direct.value.cause is Cause.ADDRESS


def test_headers_follow_a_redirect_on_their_own_host_only(serve, fetch):
    other = serve({"*": "ok"})
    site = serve({"/a": Answer.redirect("/b"), "/b": Answer.redirect(f"{other.url}/c")})
    fetch(call(f"{site.url}/a", headers={"X-Key": "hunter2"}))
    assert [hit.path for hit in site.hits + other.hits if "x-key" in hit.headers] == ["/a", "/b"]


def test_a_body_with_secrets_does_not_follow_a_307_to_another_host(serve, fetch):
    other = serve({"*": "ok"})
    site = serve({"/a": Answer.redirect(other.url, 307)})
    error = fetch(call(f"{site.url}/a", method="POST", body=b"key=hunter2", secrets=("hunter2",)))
    assert error.cause is Cause.REDIRECT
    assert other.hits == []


def test_secrets_in_a_url_reach_no_error_reply_or_log(serve, fetch, caplog):
    caplog.set_level(logging.DEBUG)
    site = serve({"/robots.txt": robots("User-agent: *\nDisallow: /no"), "*": "ok"})
    refusal, reply = fetch(
        *(call(f"{site.url}/{p}?key=hunter%2F2", secrets=("hunter%2F2", "yes")) for p in ("no", "yes"))
    )
    assert "hunter" not in f"{refusal} {reply.url} {caplog.text}"
    assert reply.url == f"{site.url}/yes?key=***"  # a value of three letters is no secret
    assert site.targets() == ["/yes?key=hunter%2F2"]


def test_a_post_becomes_a_get_after_a_302(serve, fetch):
    site = serve({"/a": Answer.redirect("/b"), "/b": "ok"})
    fetch(call(f"{site.url}/a", method="POST", body=b"x"))
    assert [(hit.method, hit.body) for hit in site.hits[1:]] == [("POST", b"x"), ("GET", b"")]


def test_a_server_error_is_retried_twice(serve, fetch):
    site = serve({"/mends": in_turn(Answer(status=500), "ok"), "/broken": Answer(status=502)})
    mended, broken = fetch(call(f"{site.url}/mends"), call(f"{site.url}/broken"))
    assert (mended.status, broken.status, site.targets().count("/broken")) == (200, 502, 3)


def test_validators_make_the_request_conditional(serve, fetch):
    site = serve({"*": Answer(status=304)})
    assert fetch(call(site.url, validators=Validators('"v1"', "yesterday"))).status == 304
    assert (
        site.hits[-1].headers.items() >= {"if-none-match": '"v1"', "if-modified-since": "yesterday"}.items()
    )


def test_size_limits_hold_before_and_after_decompression(serve, fetch):
    site = serve(
        {
            "/declared": Answer(b"", headers={"Content-Length": str(10**10)}),
            "/endless": Answer(itertools.repeat(b"x" * 65536)),
            "/bomb": Answer(gzip.compress(bytes(40 * 2**20), 1), headers={"Content-Encoding": "gzip"}),
            "/small": Answer(gzip.compress(b"fine"), headers={"Content-Encoding": "gzip"}),
        }
    )
    *refused, small = fetch(*(call(site.url + path) for path in site.routes))
    assert [error.cause for error in refused] == [Cause.TOO_LARGE] * 3
    assert "limit of 32 MB" in str(refused[0])
    assert small.body == b"fine"


def test_a_reply_that_drips_meets_its_deadline(serve, fetch):
    site = serve({"/a": Answer(time.sleep(0.05) or b"." for _ in itertools.count())})
    assert fetch(call(f"{site.url}/a", timeout=0.4)).cause is Cause.TIMEOUT


def test_a_wrong_type_is_dropped_at_its_headers(serve, fetch):
    site = serve({"/a": Answer(itertools.repeat(b"x" * 65536), type="video/mp4")})
    assert fetch(call(f"{site.url}/a", accepts="text/html".__eq__)).cause is Cause.WRONG_TYPE


def test_a_body_can_be_streamed_to_a_file(serve, fetch, tmp_path):
    site = serve({"/a": Answer([b"one", b"two"])})
    assert fetch(call(f"{site.url}/a", save_to=PartFile(tmp_path / "file"))).body == b""
    assert (tmp_path / "file").read_bytes() == b"onetwo"


def test_a_self_signed_certificate_is_refused(serve, fetch, tmp_path):
    key = tmp_path / "key.pem"
    command = (
        f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout {key} -out {tmp_path}/cert.pem"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", key)
    site = serve({"*": "ok"})
    site.socket = context.wrap_socket(site.socket, server_side=True)
    assert "TLS certificate" in str(fetch(call(site.url.replace("http:", "https:"))))
    assert site.hits == []


def test_the_guard_refuses_loopback_and_does_not_spoil_other_fetches(serve, fetch):
    site = serve({"*": "ok"})
    guarded, plain = fetch(call(f"{site.url}/guarded", public_only=True), call(f"{site.url}/plain"))
    assert (guarded.cause, plain.status, site.targets()) == (Cause.ADDRESS, 200, ["/plain"])


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
def test_the_guard_holds_after_a_redirect(serve, fetch, monkeypatch, path):
    inner = serve({"*": "private"})
    site = serve({path: Answer.redirect(f"{inner.url}/secret")})
    # Only loopback is available, so one of its addresses plays the public site.
    monkeypatch.setattr(guard, "is_public", lambda address: address == site.server_address[0])
    assert fetch(call(f"{site.url}/page", public_only=True)).cause is Cause.ADDRESS
    assert (site.hits[-1].path, inner.hits) == (path, [])


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.2",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "::10.0.0.1",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_public_addresses(address):
    assert is_public(address)


def test_no_proxy_holds_for_the_host_that_a_redirect_leads_to(serve, fetch, monkeypatch):
    far, near = serve(), serve({"/b": "direct"})
    proxy = serve({f"{far.url}/a": Answer.redirect(f"{near.url}/b")})
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:hunter2@"))
    monkeypatch.setenv("no_proxy", near.server_address[0])
    assert fetch(call(f"{far.url}/a")).body == b"direct"
    assert (proxy.targets(), far.hits) == ([f"{far.url}/robots.txt", f"{far.url}/a"], [])
    assert ["proxy-authorization" in site.hits[-1].headers for site in (proxy, near)] == [True, False]


def test_secrets_stay_out_of_the_log_of_redirects_and_retries(serve, fetch, caplog):
    caplog.set_level(logging.DEBUG)
    site = serve({"/a": Answer.redirect("/b?key=hunter2"), "/b": hang_up})
    error = fetch(call(f"{site.url}/a?key=hunter2", secrets=("hunter2",)))
    assert all(word in caplog.text for word in ("Redirecting", "Retrying", "Gave up"))
    assert "hunter2" not in f"{error} {caplog.text}"
