"""The config routes: what is written, what is kept, and what is refused as a mistake."""

import shutil
from contextlib import chdir, closing
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlencode

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.config.files import bundled_folder, shipped_files
from hotspider.config.options import Options
from hotspider.editing.folder import ConfigFolder, with_config_folder
from hotspider.editing.validation import validate
from tests.editing import town
from tests.project import wait_until

WATCH = "kind: watch\nmatch: school\n"


def test_a_source_is_previewed_saved_crawled_read_and_deleted(project, start, serve, files):
    server, text = start(allow_private=True), "# 镇上\n" + town.config(serve(town.routes()))
    assert [entry["title"] for entry in server.preview(text).json()["entries"]] == town.NOTICES
    assert files() == {} and project.db.snapshots.count_documents({}) == 0
    assert server.put("镇", text).status_code == 201
    assert files() == {"镇.yaml": text.encode()} and server.read("镇").text == text
    wait_until(lambda: project.db.snapshots.find_one({"source": "镇"}))
    matched = server.preview(WATCH).json()
    assert (matched["count"], project.db.alerts.count_documents({})) == (2, 0)
    assert [server.delete("镇").status_code, server.read("镇").status_code] == [204, 404]
    assert server.put("镇", text).status_code == 409  # it would inherit what the deleted one stored
    assert server.ask("DELETE", "/api/v1/configs/镇", for_good="true").status_code == 204
    assert project.db.snapshots.count_documents({}) == 0 and server.put("镇", text).status_code == 201


def test_a_file_that_has_changed_is_not_overwritten(project, start):
    file, server = project.write("school", WATCH + "notify: json://a.example/1"), start()
    opened = {"If-Match": server.read("school").headers["etag"]}
    file.write_text(theirs := WATCH + "notify: json://a.example/2")
    refused = [server.put("school", WATCH, opened), server.delete("school", opened)]
    refused.append(server.put("school", WATCH, {"If-None-Match": "*"}))
    assert [answer.status_code for answer in refused] == [412] * 3 and file.read_text() == theirs
    assert server.put("school", WATCH, {"If-Match": server.read("school").headers["etag"]}).ok


def test_a_mistake_is_refused_with_its_line_and_changes_nothing(project, start, files):
    project.write("school", WATCH)
    server, before = start(), files()
    for text, words in {
        WATCH + "failures: often": ":3: failures",
        WATCH + "\tnote: x": ":3: the line is indented with a tab",
        WATCH + "titel: x": "Did you mean `title`",
        "": "empty",
        "- a": "expected `key: value`",
        "extends: gihtub": "Did you mean `github`",
        "kind: [a]\nnotify: {a: [b]}\ndownload: [c]\nboards: d": "",
        (WATCH + "title: 今日热榜").encode("gbk"): "not UTF-8",
        WATCH + "#" * 2**20: "larger than",
    }.items():
        answer = server.put("school", text)
        assert 400 <= answer.status_code < 500 and words in answer.json()["detail"], text[:50]
    assert files() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_keeps_its_place_its_line_ends_and_its_mode(project, start, encoding):
    (file := project.config_dir / "mine/other.yml").parent.mkdir()
    text = "# 学校\r\nname: school\r\nkind: watch\r\n"
    file.write_bytes(text.encode(encoding))
    file.chmod(0o640)
    start().ask("POST", "/edit/school/off")
    assert (file.read_bytes().decode(), file.stat().st_mode & 0o777) == (text + "enabled: false\r\n", 0o640)


def test_in_a_checkout_a_bundled_source_is_extended_and_left_as_it_is(project, start):
    shutil.copytree(bundled_folder() / "chinese", project.config_dir / "chinese")
    server = start()
    assert server.read("baidu").text == "extends: baidu\n"
    assert server.delete("baidu").status_code == 409
    project.write("baidu", "extends: baidu\nenabled: false\n")  # so that saving crawls nothing
    assert server.ask("POST", "/edit/baidu.movie/off").status_code == 303
    assert server.delete("baidu").status_code == 204
    assert server.ask("POST", "/edit/toutiao/off").status_code == 303
    assert (project.config_dir / "toutiao.yaml").read_text() == "extends: toutiao\nenabled: false\n"
    assert (project.config_dir / "chinese/toutiao.yaml").read_bytes() == shipped_files()[
        "toutiao"
    ].read_bytes()
    catalogue = load_catalogue(project.config_dir)
    assert (catalogue.lists["toutiao"].enabled, catalogue.problems) == (False, [])


def test_each_list_of_a_file_is_turned_alone(project, start, serve):
    text = town.config(serve(town.routes())) + "query: {of: '{{ of }}'}\nparams: {of: all}\n"
    project.write("town", text + "boards:\n  east: {of: east}\n  west: {of: west}\n")
    server = start()
    for name in ("town", "town.west"):
        server.ask("POST", f"/edit/{name}/off")
    lists = load_catalogue(project.config_dir).lists.values()
    assert [(one.enabled, one.public_only) for one in lists] == [
        (False, False),
        (True, False),
        (False, False),
    ]


def test_someone_with_no_project_gets_a_folder_that_every_command_finds(tmp_path):
    settings = {"HOTSPIDER_DATA_DIR": tmp_path}
    folder = with_config_folder(Options(data_dir=tmp_path, config_dir=None)).config_dir
    assert load_catalogue(folder).lists == load_catalogue(None).lists
    with chdir(tmp_path):
        assert Options.from_settings(settings).config_dir == folder


def test_every_bundled_source_can_be_turned_without_gaining_the_guard(tmp_path):
    folder = ConfigFolder(tmp_path, load_catalogue(tmp_path))
    for name in shipped_files():
        file = folder.open(name)
        text = file.shown + "enabled: true\n"
        assert validate(file, text, tmp_path, allow_private=False).text == text


def test_a_file_with_an_unusable_name_can_be_deleted_and_brought_back(project, start, files):
    project.write("hot - 副本", WATCH)
    server, before = start(), files()
    assert server.ask("POST", "/edit/hot - 副本/delete").status_code == 303
    assert load_catalogue(project.config_dir).problems == []
    assert server.ask("POST", "/edit/hot - 副本/restore").status_code == 303
    assert files() == before


def test_a_preview_that_is_given_up_stops_fetching(start, serve):
    site = serve({"*": lambda hit: f"<li class=notice><a href={hit.target}>{hit.target}"})
    server = start(allow_private=True)
    config, numbers = town.config(site).replace("delay: 0", "delay: 0.2"), count()

    def form(param, pages):
        return urlencode({"text": config + f"paging: {{param: {param}, max_pages: {pages}}}"})

    def pages_fetched():
        return sum("first=" in target for target in site.targets())

    def rests_throughout_another_preview():
        before, param = pages_fetched(), f"other{next(numbers)}"
        with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
            connection.request("POST", "/draft/preview", form(param, 4))
            connection.getresponse().read()
        assert sum(param in target for target in site.targets()) >= 3
        return pages_fetched() == before

    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/draft/preview", form("first", 100))
        wait_until(lambda: pages_fetched() > 1)
    wait_until(rests_throughout_another_preview)
    assert pages_fetched() < 50
