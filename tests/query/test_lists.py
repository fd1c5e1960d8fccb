import logging
from dataclasses import replace

import pytest

from hotspider.config.files import RESERVED_NAMES
from hotspider.demo.server import Answer
from hotspider.query import QueryError
from hotspider.query.engine import BUILT_IN_TABLES
from hotspider.query.errors import LimitError
from hotspider.query.limits import HTTP_LIMITS
from tests.project import wait_until


def hot_list(hit):
    name = hit.query["board"]
    return Answer.json(
        []
        if name == "empty"
        else [{"t": f"{name} {n}", "h": f"{n}万", "by": hit.query.get("k")} for n in (1, 2)]
    )


def write(project, url, params="{board: news}", more=""):
    fields = "fields: {title: t, heat: h, by: by}"
    project.write("hot", f"format: json\ndelay: 0\nurl: '{url}'\nparams: {params}\n{fields}\n{more}")


def test_a_list_is_a_table_whose_params_are_keys(project, serve, rows):
    site = serve({"/": hot_list})
    write(project, site.url + "/?board={{ board }}")
    assert rows("select * from hot where heat > 10000") == [
        {"rank": 2, "title": "news 2", "heat": 20000, "by": None}
    ]
    assert rows("select board, title from hot where (board='news' or board='a&b') and rank=1") == [
        {"board": "news", "title": "news 1"},
        {"board": "a&b", "title": "a&b 1"},
    ]
    assert rows("select * from hot where board='empty'") == []
    assert len(site.targets()) == 3
    assert project.db.snapshots.count_documents({}) == 0


def test_show_and_desc_follow_the_config_folder(project, rows, ask):
    assert [row["content"] for row in rows("show tables")] == list(BUILT_IN_TABLES)
    write(project, "http://a.invalid/{{ q }}/{{ board }}", "{q: null, board: news}")
    project.write("broken", "url: 5")
    wait_until(lambda: {"content": "hot"} in rows("show tables"))
    assert rows("desc hot")[0]["request"]["select"]["key"] == [
        {"name": "q", "type": "xs:string", "required": "true"},
        {"name": "board", "type": "xs:string"},
    ]
    with pytest.raises(QueryError, match="expecting: q"):
        ask("select * from hot")
    with pytest.raises(QueryError, match="hotspider check broken"):
        ask("select * from broken")


def test_no_source_can_take_a_built_in_tables_name():
    assert set(BUILT_IN_TABLES) - RESERVED_NAMES == {"snapshots"}  # which gives way to a list of that name


@pytest.mark.parametrize(
    ("url", "default", "value", "more"),
    [
        ("http://{{ p | raw }}/", "{own}", "{other}", ""),
        ("http://{{ params.p | raw }}/", "null", "{other}", ""),
        ("{{ p | raw }}", "null", "http://{other}/", ""),
        ("http://{own}{{ p | raw }}", "/", "@{other}/", ""),
        ("http://{own}/", "{own}", "{other}", "warm_up: 'http://{{ p | raw }}/'"),
        ("http://{own}/", "{own}", "{other}", "follow: {url: '//{{ p | raw }}/{{ title }}', fields: {a: a}}"),
    ],
)
def test_a_query_cannot_change_the_host(project, serve, ask, url, default, value, more):
    own, other = serve(), serve()

    def fill(text):
        return text.replace("{own}", own.url[7:]).replace("{other}", other.url[7:])

    write(project, fill(url), f"{{p: {fill(default)}}}", more)
    with pytest.raises(QueryError, match="cannot change the host"):
        ask("select * from hot where p=@p", p=fill(value))
    assert own.hits == other.hits == []


def test_a_query_cannot_read_the_configs_secrets(project, serve, ask, monkeypatch):
    monkeypatch.setenv("BOARD_KEY", "very-secret")
    site = serve({"/": hot_list})
    write(project, site.url + "/?board={{ board }}&k={{ env.BOARD_KEY }}")
    answer = ask("select title, by from hot where board='{{ env.BOARD_KEY }}' limit 1")
    assert answer.records() == [{"title": "{{ env.BOARD_KEY }} 1", "by": "***"}]
    assert site.hits[-1].query["k"] == "very-secret"
    assert "very-secret" not in repr((answer, ask("desc hot")))


def test_a_key_given_in_a_query_is_not_logged(project, serve, ask, caplog):
    caplog.set_level(logging.DEBUG, "scrapy")
    caplog.set_level(logging.DEBUG, "hotspider")
    listed, direct = (serve({"/": Answer.redirect("/moved?api_key=s3cret%20key")}) for _ in range(2))
    write(project, listed.url + "/?api_key={{ api_key }}", "{api_key: null}")
    answers = [
        ask("select * from hot where api_key='s3cret key'"),
        ask("select * from json where url=@url", url=direct.url + "/?api_key=s3cret key"),
    ]
    assert all("404" in answer.failures[0] for answer in answers)
    assert listed.hits[-1].query == direct.hits[-1].query == {"api_key": "s3cret key"}
    assert "s3cret" not in caplog.text + repr([answer.failures for answer in answers])


def test_a_lists_further_requests_count_as_fetches(project, serve, ask):
    site = serve({"/": hot_list, "*": "<p>x"})
    write(project, site.url + "/?board={{ board }}", more="follow: {url: '/{{ title }}', fields: {p: p}}")
    with pytest.raises(LimitError, match="more fetches"):
        ask("select * from hot", replace(HTTP_LIMITS, fetches=2))
    assert ask("select p from hot", replace(HTTP_LIMITS, fetches=3)).records() == [{"p": "x"}] * 2
