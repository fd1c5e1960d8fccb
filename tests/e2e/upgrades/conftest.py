import pytest

from tests.e2e.upgrades.release import RELEASES, Release, Web


@pytest.fixture(params=sorted(folder.name for folder in RELEASES.iterdir()))
def release(request, project):
    """Makes `project` the one that a release left, and serves its sites as `release.web`.

    `release.documents` has each collection's documents from before the upgrade.
    """
    with Web() as web:
        yield Release(request.param, project, web)
