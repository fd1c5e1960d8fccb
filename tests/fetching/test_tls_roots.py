"""Which certificates are trusted."""

import ssl

import pytest
import truststore

from hotspider.fetching import transport
from tests.fetching.calls import call


def verifying():
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def test_a_python_without_roots_of_its_own_gets_the_systems(monkeypatch, tmp_path):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    own = verifying()
    own.minimum_version = ssl.TLSVersion.TLSv1_3
    context = transport.with_system_roots(own, None)
    connection = context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="news.test")
    assert (type(context), context.minimum_version) == (truststore.SSLContext, ssl.TLSVersion.TLSv1_3)
    assert connection.context.cert_store_stats()["x509_ca"] > 50


@pytest.mark.parametrize("is_trusted", [True, False])
def test_fetching_with_the_systems_verifier(serve_tls, fetch, certificate, monkeypatch, is_trusted):
    monkeypatch.setattr(
        transport.ssl, "get_default_verify_paths", lambda: ssl.DefaultVerifyPaths(*[None] * 6)
    )
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    reply = fetch(call(serve_tls({"/": "ok"}).url))
    assert reply.body == b"ok" if is_trusted else "TLS certificate" in str(reply)
