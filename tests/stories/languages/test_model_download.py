"""The model comes from the mirror alone, and through the environment's proxy."""

import os
import subprocess
import sys
from hashlib import sha256
from urllib.parse import urlsplit

import pytest

from hotspider.demo.server import Answer
from tests.fetching.proxies import Proxy

FETCH = """
from hotspider.stories.languages import model
print(model.check_hub("a/b"), (model.fetch("a/b") / "model.safetensors").read_text())
"""


@pytest.mark.parametrize("scheme", ["socks5", "socks", "http"])
def test_a_mirror_behind_a_proxy_is_all_that_is_asked(serve, tmp_path, scheme):
    xet = serve()
    # A mirror passes on the hub's headers, which name Xet's host.
    headers = {
        "X-Repo-Commit": "c" * 40,
        "ETag": f'"{sha256(b"weights").hexdigest()}"',
        "X-Xet-Hash": "a" * 64,
        "Link": f'<{xet.url}/token>; rel="xet-auth"',
    }
    mirror = serve({"*": Answer("weights", 200, "application/octet-stream", headers)})
    proxy = Proxy("http" if scheme == "http" else "socks5", "me", "p@ss")
    proxy.names["mirror.test"] = address = urlsplit(mirror.url).hostname
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("HF_") and not name.lower().endswith("_proxy")
    }
    env |= {
        "HF_HOME": str(tmp_path),
        "HF_ENDPOINT": mirror.url.replace(address, "mirror.test"),
        "ALL_PROXY": f"{scheme}://{proxy.url.partition('://')[2]}",
        "NO_PROXY": ".cn,127.0.0.0/8,fc00::/7",
    }
    done = subprocess.run([sys.executable, "-c", FETCH], env=env, capture_output=True, text=True, check=False)
    proxy.close()
    assert done.stdout == "7 weights\n", done.stderr
    assert set(proxy.asked) == {"mirror.test"} and not xet.hits
