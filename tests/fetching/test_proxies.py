"""`proxy`, and the proxies of the environment."""

import socket

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.problems import BadFile
from hotspider.config.proxies import is_excepted
from hotspider.config.source import Render, Source
from hotspider.demo.server import Answer
from hotspider.errors import Cause, SourceError
from hotspider.fetching.guard import public_socket
from hotspider.fetching.requests import request_for
from tests.fetching.conftest import server_context
from tests.lists.crawls import configure, hot_list, snapshots
from tests.sites import pages

either_kind = pytest.mark.parametrize("scheme", ["http", "socks5"])


def call(url, proxy=None, **keywords):
    return request_for(url, source=Source(name="test", revisit=60, delay=0, proxy=proxy), **keywords)


def behind(proxy, site):
    """The site's URL under a name that only the proxy can look up."""
    proxy.names["news.test"] = site.server_address[0]
    return site.url.replace(site.server_address[0], "news.test")


@either_kind
def test_one_list_goes_through_its_proxy_and_another_does_not(serve, project, proxy, scheme):
    through, far, near = (
        proxy(scheme, "me", "p@ss/word"),
        serve({"/": hot_list("Far")}),
        serve({"/": hot_list("Near")}),
    )
    project.env["PROXY"] = through.url
    configure(project, "far", behind(through, far), proxy="'{{ env.PROXY }}'")
    configure(project, "near", near.url)
    log = project.crawl("trending", "-L", "DEBUG").stderr
    assert (snapshots(project, "far"), snapshots(project, "near")) == ([["Far"]], [["Near"]])
    assert set(through.asked) == {"news.test"}
    assert [hit.path for hit in far.hits] == ["/robots.txt", "/"]
    assert not any("proxy-authorization" in hit.headers for hit in far.hits)
    assert "p@ss" not in log and "p%40ss" not in log


@either_kind
def test_tls_is_verified_through_a_proxy(serve_tls, fetch, proxy, scheme, certificate, monkeypatch):
    through, site = proxy(scheme, "me", "hunter2"), serve_tls({"/": "ok"})
    assert "TLS certificate of news.test" in str(fetch(call(behind(through, site), through.url)))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert fetch(call(behind(through, site), through.url)).body == b"ok"


@either_kind
def test_a_site_and_its_redirects_go_through_its_proxy(serve, project, proxy, scheme):
    through, site = (
        proxy(scheme),
        serve({"/": pages.page("/a"), "/a": Answer.redirect("/b"), "/b": pages.page()}),
    )
    site.url = behind(through, site)
    pages.configure(project, site, proxy=through.url)
    project.crawl_here("site")
    assert set(pages.stored(project)) == {"/", "/b"}


def test_a_proxy_that_is_reached_by_tls(serve_tls, fetch, proxy, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    through, site = proxy("http", "me", "hunter2"), serve_tls({"/": "ok"})
    through.socket = server_context(certificate).wrap_socket(through.socket, server_side=True)
    assert fetch(call(behind(through, site), through.url.replace("http:", "https:"))).body == b"ok"


def test_the_browser_goes_through_the_proxy(serve, fetch, proxy):
    script = "<body><script>fetch('/data').then(r => r.text()).then(t => document.body.append(t))</script>"
    through, site = proxy("socks5", "me", "hunter2"), serve({"/": script, "/data": "from afar"})
    assert b"from afar" in fetch(call(behind(through, site), through.url, render=Render())).body


def test_playwrights_own_browser_goes_through_the_proxy(serve, fetch, proxy):
    through, site = proxy("http", "me", "hunter2"), serve({"/": "from afar"})
    request = call(behind(through, site), through.url)
    request.meta["playwright"] = True
    assert b"from afar" in fetch(request).body
    assert not any("proxy-authorization" in hit.headers for hit in site.hits)


@pytest.mark.parametrize("spelling", ["socks5://{}", "socks5h://{}", "socks://{}/", "SOCKS5://{}"])
def test_all_proxy(serve, fetch, proxy, monkeypatch, spelling):
    through, site = proxy("socks5"), serve({"/": "ok"})
    monkeypatch.setenv("ALL_PROXY", spelling.format(through.address))
    assert fetch(call(behind(through, site))).body == b"ok"


def test_the_schemes_own_variable_wins_and_needs_no_scheme(serve_tls, fetch, proxy, certificate, monkeypatch):
    secure, other, site = proxy("http"), proxy("socks5"), serve_tls({"/": "ok"})
    for name, value in {
        "https_proxy": secure.address,
        "ALL_PROXY": other.url,
        "SSL_CERT_FILE": certificate,
    }.items():
        monkeypatch.setenv(name, str(value))
    assert fetch(call(behind(secure, site))).body == b"ok"
    assert other.asked == []


def test_false_and_no_proxy_go_direct_and_a_sources_proxy_ignores_no_proxy(serve, fetch, proxy, monkeypatch):
    through, inside, outside = proxy("http"), serve({"/": "ok"}), serve({"/": "ok"})
    monkeypatch.setenv("ALL_PROXY", through.url)
    monkeypatch.setenv("no_proxy", "example.org, 127.0.0.2/32")
    assert [reply.body for reply in fetch(call(inside.url), call(outside.url, False))] == [b"ok"] * 2
    assert through.asked == []
    fetch(call(inside.url, through.url), call(outside.url))
    assert sorted(through.asked) == ["127.0.0.2", "127.0.0.3"]


@pytest.mark.parametrize(
    ("host", "no_proxy", "expected"),
    [
        ("10.1.2.3", "10.0.0.0/8", True),
        ("11.1.2.3", "10.0.0.0/8", False),
        ("192.168.1.9", "localhost; 192.168.1.1/24", True),
        ("[fd00::1]", "10.0.0.0/8,fc00::/7", True),
        ("[::1]", "[::1]", True),
        ("www.zhihu.com", "*.zhihu.com", True),
        ("www.zhihu.com", ".cn,zhihu.com", True),
        ("notzhihu.com", "zhihu.com", False),
        ("wiki:8080", "wiki:8080", True),
        ("wiki:8081", "wiki:8080", False),
        ("anything", "localhost,*", True),
    ],
)
def test_no_proxy(host, no_proxy, expected):
    name = host.strip("[]") if "[" in host else host.partition(":")[0]
    assert is_excepted(name, host, no_proxy) is expected


@either_kind
def test_a_dead_proxy_is_blamed_and_takes_no_other_source_of_the_host_with_it(serve, fetch, proxy, scheme):
    dead, site = proxy(scheme, "me", "hunter2"), serve({"/": "ok"})
    dead.close()
    error, direct = fetch(call(site.url, dead.url), call(site.url))
    assert (error.cause, error.message) == (
        Cause.PROXY,
        f"The proxy {scheme}://{dead.address} cannot be reached.",
    )
    assert direct.body == b"ok"


@either_kind
@pytest.mark.parametrize("credentials", ["", "me:wrong-one@"])
@pytest.mark.parametrize("web", ["http", "https"])
def test_a_proxy_that_wants_a_password_says_so(serve, fetch, proxy, scheme, credentials, web):
    through, site = proxy(scheme, "me", "hunter2"), serve()
    error = fetch(call(site.url.replace("http", web), f"{scheme}://{credentials}{through.address}"))
    assert error.cause is Cause.PROXY
    assert "wants a user name and a password" in str(error) and "wrong-one" not in str(error)


@either_kind
def test_a_site_that_the_proxy_cannot_reach_is_the_sites_fault(fetch, proxy, scheme):
    error = fetch(call("https://gone.test/", proxy(scheme).url))
    assert error.cause is Cause.ROBOTS_UNAVAILABLE
    assert "could not reach gone.test" in error.message


def test_a_proxy_of_the_other_kind_is_named(serve, fetch, proxy):
    through = proxy("socks5")
    assert f"through the proxy http://{through.address}" in str(fetch(call(serve().url, through.address)))


def test_a_variable_that_is_no_address_is_named_without_its_value(serve, fetch, monkeypatch):
    site = serve()
    assert "PROXY is not set" in str(fetch(call(site.url, "{{ env.PROXY }}")))
    monkeypatch.setenv("ALL_PROXY", "ftp://me:hunter2@127.0.0.1:21")
    error = fetch(call(site.url))
    assert "ALL_PROXY cannot be used" in str(error) and "hunter2" not in str(error)
    assert site.hits == []


@pytest.mark.parametrize("value", ["true", "7890", "socks4://host:1", "http://me:hun/ter2@host:1", "[a]"])
def test_a_mistaken_proxy_is_refused_with_an_example(value):
    with pytest.raises(BadFile, match=r"proxy.*expected an address such as") as refusal:
        parse_source(f"url: http://news.test/\nformat: feed\nproxy: {value}", "news")
    assert "ter2" not in str(refusal.value)


@either_kind
def test_a_proxy_is_no_way_round_the_address_guard(serve, fetch, proxy, scheme, monkeypatch):
    through, site = proxy(scheme), serve({"/": "private"})
    monkeypatch.setenv("ALL_PROXY", through.url)
    saved = Source(name="saved", revisit=60, proxy=through.url, public_only=True)
    errors = fetch(
        call(site.url, through.url, public_only=True),
        call(site.url, public_only=True),
        request_for(site.url, source=saved),
    )
    assert [error.cause for error in errors] == [Cause.ADDRESS] * 3
    assert (through.asked, site.hits) == ([], [])


@either_kind
@pytest.mark.parametrize("is_secure", [False, True])
def test_a_guarded_request_keeps_to_the_proxy_and_asks_for_the_checked_address(
    serve, serve_tls, fetch, proxy, certificate, monkeypatch, scheme, is_secure
):
    through, site = proxy(scheme, "me", "p@ss/word"), (serve_tls if is_secure else serve)({"/": "ok"})
    address, look_up = site.server_address[0], socket.getaddrinfo
    monkeypatch.setattr("hotspider.fetching.guard.is_public", address.__eq__)
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest: look_up(host.replace("news.test", address), *rest)
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("ALL_PROXY", through.url)
    answer = fetch(call(url := site.url.replace(address, "news.test"), public_only=True))
    assert getattr(answer, "body", answer) == b"ok"
    assert set(through.asked) == {address} and site.hits[-1].headers["host"].startswith("news.test")
    assert not any("proxy-authorization" in hit.headers for hit in site.hits)

    site.hits.clear()
    through.login = ("me", "another")
    assert "wants a user name" in str(fetch(call(url, public_only=True)))
    through.close()
    assert fetch(call(url, public_only=True)).cause is Cause.PROXY and site.hits == []


def test_the_guard_names_fake_ip_dns():
    """The guard is only asked: it refuses before any socket exists."""
    with pytest.raises(SourceError, match=r"198\.18\.0\.0/15.*fake-IP") as refusal:
        public_socket((2, 1, 6, "", ("198.19.0.7", 443)))
    assert refusal.value.cause is Cause.ADDRESS
