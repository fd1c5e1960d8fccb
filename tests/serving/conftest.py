import pytest

from tests.query.conftest import no_delay  # noqa: F401
from tests.serving.server import running_server


@pytest.fixture
def server(project, no_delay):  # noqa: F811
    with running_server(project.options, allow_private=True) as server:
        yield server
