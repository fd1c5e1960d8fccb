"""The first install, from a conda channel on loopback whose `mongodb` is a script."""

import hashlib
import io
import json
import random
import re
import tarfile

import pytest

from hotspider.demo.server import Answer
from tests.fetching.conftest import make_certificate, server_context
from tests.fetching.proxies import Proxy

INDEX = {"name": "mongodb", "version": "8.0.1", "build": "0", "build_number": 0, "subdir": "noarch"}
FILE = "mongodb-8.0.1-0.tar.bz2"
NEEDS_AVX = b"#!/bin/sh\nulimit -c 0\nkill -ILL $$\n"


def channel():
    content = {"bin/mongod": NEEDS_AVX, "bulk": random.Random(0).randbytes(3_000_000)}
    paths = [{"_path": name, "path_type": "hardlink"} for name in content]
    info = {"info/index.json": INDEX, "info/paths.json": {"paths_version": 1, "paths": paths}}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        for name, data in (content | {name: json.dumps(one).encode() for name, one in info.items()}).items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))
    package = packed.getvalue()
    record = {**INDEX, "size": len(package), "sha256": hashlib.sha256(package).hexdigest()}
    return {
        "/forge/noarch/repodata.json": Answer.json({"packages": {FILE: record}}),
        f"/forge/noarch/{FILE}": package,
    }


@pytest.fixture
def newcomer(project, tmp_path):
    del project.env["MONGO_URI"]
    project.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    return project


def test_it_comes_from_the_mirror_with_progress_and_an_old_processor_is_named(newcomer, serve):
    newcomer.env["HOTSPIDER_CONDA_MIRROR"] = f"{serve(channel()).url}/forge"
    said = newcomer.hotspider("db", "start", status=1).stderr
    progress = re.findall(r"Downloaded (\d) of 3 MB", said)
    assert len(progress) > 2 and progress == sorted(progress)
    assert "MongoDB is installed" in said
    assert "AVX" in said and "set MONGO_URI" in said


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_it_comes_through_a_socks_proxy(newcomer, serve, tmp_path, scheme):
    proxy, mirror = Proxy("socks5", "me", "p@ss"), serve(channel())
    proxy.names["news.test"], port = mirror.socket.getsockname()
    if scheme == "https":
        newcomer.env["SSL_CERT_FILE"] = str(certificate := make_certificate(tmp_path))
        mirror.socket = server_context(certificate).wrap_socket(mirror.socket, server_side=True)
    newcomer.env |= {"HOTSPIDER_CONDA_MIRROR": f"{scheme}://news.test:{port}/forge", "ALL_PROXY": proxy.url}
    said = newcomer.hotspider("db", "start", status=1).stderr
    proxy.close()
    assert "MongoDB is installed" in said and "Traceback" not in said, said
    assert set(proxy.asked) == {"news.test"}


def test_a_mirror_that_fails_says_what_to_do_without_its_password(newcomer, serve):
    newcomer.env["HOTSPIDER_CONDA_MIRROR"] = serve().url.replace("://", "://me:hunter2@") + "/forge"
    said = newcomer.hotspider("db", "start", status=1).stderr
    assert "could not be installed from the mirror" in said and "hunter2" not in said
