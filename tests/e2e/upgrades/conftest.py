import pytest

from tests.e2e.upgrades.release import Release, Web


@pytest.fixture
def release(project):
    """Makes `project` the one that release 1.0.0 left, and serves its sites as `release.web`.

    `release.documents` has each collection's documents from before the upgrade.
    """
    with Web() as web:
        yield Release(project, web)
