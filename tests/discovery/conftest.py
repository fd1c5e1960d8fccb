import pytest
from typer.testing import CliRunner

from hotspider.cli.main import build_app
from hotspider.scheduling.pace import Pace


@pytest.fixture
def hotspider(project, monkeypatch):
    """Runs a command in this process, and gives what it printed. Its errors are raised."""
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    # A new source has the default delay, which tests of pacing cover and these need not sit out.
    monkeypatch.setattr(Pace, "gap_ends_at", lambda pace, delay: pace.rest_until)

    def run(*arguments, input=None):
        app = build_app(["new", "repair", "try"])
        return CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False).stdout

    return run
