import pytest

from tests.web.server import running_server


@pytest.fixture
def server(project, no_delay):
    with running_server(project.options, allow_private=True) as server:
        yield server
