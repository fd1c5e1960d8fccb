import pytest

from tests.fetching.login.club import PASSWORD, USER


@pytest.fixture(autouse=True)
def account(monkeypatch, project):
    for name, value in {"CLUB_USER": USER, "CLUB_PASSWORD": PASSWORD}.items():
        monkeypatch.setenv(name, value)
        project.env[name] = value


@pytest.fixture
def visit(project):
    """Crawls the list `club` in a run of its own, and gives its titles or the error."""

    def visit(name="club"):
        done = project.crawl_here(name).visits[name]
        return done.error or [entry.title for entry in done.snapshot.entries]

    return visit
