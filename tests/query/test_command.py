import json
import os
import pty
import select
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from hotspider.cli.main import build_app
from hotspider.demo.server import Answer
from hotspider.errors import HotspiderError, SourceError
from hotspider.query import QueryError, query
from tests.project import BIN

ROWS = [{"title": "=1+1", "by": {"name": "马刺"}}, {"title": "\x1b[2J[bold]x", "by": None}]
STATEMENT = "select title, by.name from json where url=@url"


@pytest.fixture
def url(project, no_delay, serve, monkeypatch):
    for name in ("HOTSPIDER_CONFIG_DIR", "HOTSPIDER_DATA_DIR", "MONGO_URI", "MONGO_DATABASE"):
        monkeypatch.setenv(name, project.env[name])
    return serve({"/": Answer.json(ROWS)}).url


def hotspider_query(*arguments, input=None):
    return CliRunner().invoke(build_app(["query"]), ["query", *arguments], input=input)


def test_a_table_json_and_csv(url):
    arguments = ["--var", f"url={url}"]
    lines = hotspider_query(STATEMENT, *arguments).stdout.splitlines()
    assert [line.split() for line in lines] == [["title", "by.name"], ["=1+1", "马刺"], ["[2J[bold]x"]]
    assert json.loads(hotspider_query("--json", *arguments, input=STATEMENT).stdout)[0] == ROWS[0]
    csv = hotspider_query(STATEMENT + " limit 1", "--csv", *arguments).stdout_bytes
    assert csv == "\ufefftitle,by.name\r\n'=1+1,马刺\r\n".encode()


def test_failed_fetches_are_listed_and_fail_the_command_only_if_all_did(url):
    result = hotspider_query(f"select * from json where url in ('{url}', '{url}/gone')", "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, ROWS)
    assert "/gone: The site answered 404" in result.stderr
    error = hotspider_query(f"select * from json where url='{url}/gone'").exception
    assert (type(error), error.exit_status) == (HotspiderError, 1)


def test_a_mistake_is_pointed_at(project):
    result = project.hotspider("query", "select titel from entries", status=2)
    assert result.stderr.endswith("Did you mean title?\nselect titel from entries\n       ^\n")


def test_the_python_function(url):
    assert query("select * from json where url=@url", url=url) == ROWS
    with pytest.warns(UserWarning, match="404"):
        assert query("select count(*) from json where url in (@urls)", urls=[url, url + "/gone"]) == [
            {"count": 2}
        ]
    with pytest.raises(SourceError, match="404"):
        query(STATEMENT, url=url + "/gone")
    with pytest.raises(QueryError, match="@url"):
        query(STATEMENT)


def test_importing_it_is_light():
    check = "import sys, hotspider.query; print({'lark', 'scrapy', 'pymongo', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_the_console_goes_on_after_a_mistake_and_keeps_a_history(project):
    history = project.options.data_dir / "query_history"
    history.parent.mkdir()
    history.write_text("desc pdf\n")
    keyboard, terminal = pty.openpty()
    environment = {**project.env, "TERM": "dumb"}
    process = subprocess.Popen(
        [BIN / "hotspider", "query"], env=environment, stdin=terminal, stdout=terminal, stderr=terminal
    )

    def send(keys, prompt=b"hotspider> "):
        os.write(keyboard, keys)
        shown = b""
        while not shown.endswith(prompt):
            assert select.select([keyboard], [], [], 60)[0], shown
            shown += os.read(keyboard, 65536)
        return shown.decode()

    try:
        send(b"")
        assert "each page of a PDF" in send(b"\x10\n")  # Ctrl-P recalls the last line
        assert "No definition" in send(b"select * from nope where api_key='hidden'\n")
        send(b"select count(*) as total from\n", b"... ")
        assert "1 row in" in send(b"entries\n")
        os.write(keyboard, b"exit\n")
        assert process.wait(30) == 0
    finally:
        process.kill()
        os.close(keyboard)
        os.close(terminal)
    assert history.read_text().splitlines()[-2:] == ["desc pdf", "select count(*) as total from entries"]
