import select
import socket
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
import requests

from tests.editing import town
from tests.editing.chromium import browser, visit  # noqa: F401 (fixtures)
from tests.web.server import Server, running_server


@dataclass
class EditingServer(Server):
    def ask(self, method, path, body=None, headers=None, **parameters):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method,
                self.url + path,
                data=body.encode() if isinstance(body, str) else body,
                headers=headers,
                params=parameters,
                allow_redirects=False,
                timeout=90,
            )

    def read(self, name, headers=None):
        return self.ask("GET", f"/api/v1/configs/{name}", None, headers)

    def put(self, name, text, headers=None, **parameters):
        return self.ask("PUT", f"/api/v1/configs/{name}", text, headers, **parameters)

    def delete(self, name, headers=None):
        return self.ask("DELETE", f"/api/v1/configs/{name}", None, headers)

    def preview(self, text, headers=None, **parameters):
        return self.ask("POST", "/api/v1/preview", text, headers, **parameters)


@pytest.fixture
def start(project):
    """`start(...)` serves the project with `--edit`. It takes the server's flags, and options."""

    def start(*, edit=True, allow_private=False, crawl=False, **options):
        serving = running_server(
            project.options.model_copy(update=options), allow_private, edit=edit, crawl=crawl
        )
        return EditingServer(servers.enter_context(serving).url)

    with ExitStack() as servers:
        yield start


@pytest.fixture
def server(start):
    return start(allow_private=True)


@pytest.fixture
def site(serve):
    return serve(town.routes())


@pytest.fixture
def files(project):
    """`files()` is all that the config folder holds."""
    return lambda: {path.name: path.read_bytes() for path in project.config_dir.rglob("*") if path.is_file()}


@pytest.fixture
def smtp_port():
    """A port of ours that takes connections. The test fails if one was made."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        assert select.select([listener], [], [], 0)[0] == []
