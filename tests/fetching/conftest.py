import ssl
import subprocess

import pytest

from tests.fetching.proxies import Proxy


@pytest.fixture
def proxy():
    """`proxy(scheme)` starts one."""
    started = []

    def start(*arguments):
        started.append(Proxy(*arguments))
        return started[-1]

    yield start
    for one in started:
        one.close()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


def make_certificate(folder):
    """For news.test, beside its key."""
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=news.test -keyout key.pem -out cert.pem "
        "-addext subjectAltName=DNS:news.test,IP:127.0.0.1,IP:127.0.0.2 -addext basicConstraints=CA:FALSE"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


def server_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    return context


@pytest.fixture
def serve_tls(serve, certificate):
    def start(routes):
        site = serve(routes)
        site.socket = server_context(certificate).wrap_socket(site.socket, server_side=True)
        site.url = site.url.replace("http:", "https:")
        return site

    return start
