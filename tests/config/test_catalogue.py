"""A folder of files, as people keep one."""

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.config.files import shipped_files
from hotspider.errors import UsageError
from tests.config.samples import GOOD, SITE

TITLED = "title: 热榜\n" + GOOD


def load(folder, files, previous=None):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_catalogue(folder, previous)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hot.yaml", TITLED.encode("utf-8-sig")),
        ("hot.yaml", TITLED.replace("\n", "\r\n")),
        ("hot.yaml", TITLED.replace("\n", "\r")),
        ("hot.yaml", TITLED.replace("\n", "  \r\n").encode("utf-16")),
        ("hot.YML", TITLED),
        ("新闻 类/hot.yml", TITLED),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(tmp_path, name, content):
    clean = load(tmp_path, {"clean.yaml": TITLED}).lists["clean"]
    assert load(tmp_path, {name: content}).lists["hot"] == clean.model_copy(update={"name": "hot"})


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("hot.yaml", (GOOD + "title: 今日热榜").encode("gbk"), ":5: the file is not UTF-8"),
        ("hot.yaml.txt", GOOD, "added `.txt`"),
        ("hot - 副本.yaml", GOOD, "Rename the file"),
        ("json.yaml", GOOD, "hotspider's own"),
        ("hot.yaml", GOOD + "#" * 2**20, "larger than 1 MB"),
        ("good.yml", GOOD, "already that of"),
    ],
    ids=["gbk", "txt", "copy", "reserved", "huge", "repeated"],
)
def test_a_bad_file_is_reported_and_the_others_load(tmp_path, name, content, words):
    catalogue = load(tmp_path, {"good.yaml": GOOD, name: content})
    assert list(catalogue.lists) == ["good"]
    [problem] = catalogue.problems
    assert words in str(problem)
    assert problem.file == str(tmp_path / name)


def test_backups_and_locks_are_ignored(tmp_path):
    junk = ["a.yaml~", "a.yaml.bak", ".a.yaml.swp", "._a.yaml", "~$a.yaml", "#a.yaml#", ".git/a.yaml"]
    (tmp_path / ".#a.yaml").symlink_to("user@host.1")
    catalogue = load(tmp_path, {"a.yaml": GOOD, **dict.fromkeys(junk, "{")})
    assert (list(catalogue.lists), catalogue.problems) == (["a"], [])


def test_lists_are_sources_of_their_own(tmp_path):
    text = (
        TITLED
        + "params: {tab: all, n: 5}\nboards: {film: {tab: movie}, tv: {tab: tv, title: TV, enabled: no}}"
    )
    lists = load(tmp_path, {"hot.yaml": text}).lists
    assert [(name, one.title, one.enabled, one.params) for name, one in lists.items()] == [
        ("hot", "热榜", True, {"tab": "all", "n": "5"}),
        ("hot.film", "热榜 · film", True, {"tab": "movie", "n": "5"}),
        ("hot.tv", "TV", False, {"tab": "tv", "n": "5"}),
    ]


def test_a_file_that_breaks_keeps_its_old_sources_until_it_is_removed(tmp_path):
    catalogue = load(tmp_path, {"hot.yaml": TITLED})
    for _ in range(2):
        catalogue = load(tmp_path, {"hot.yaml": "{"}, catalogue)
        assert (catalogue.lists["hot"].title, len(catalogue.problems)) == ("热榜", 1)
    (tmp_path / "hot.yaml").unlink()
    assert not load_catalogue(tmp_path, catalogue).lists


def test_find_names_the_nearest_source_or_the_files_problem(tmp_path):
    catalogue = load(tmp_path, {"docs.yaml": SITE, "bad.yaml": GOOD + "rowz: 1"})
    assert catalogue.find("docs").kind == "site"
    with pytest.raises(UsageError, match="Did you mean `docs`"):
        catalogue.find("dosc")
    with pytest.raises(UsageError, match=r"bad\.yaml:5"):
        catalogue.find("bad.board")


def test_a_watch_of_an_unknown_source_is_reported(tmp_path):
    catalogue = load(tmp_path, {"forum.yaml": GOOD, "w.yaml": "kind: watch\nsources:\n- forum\n- froum"})
    [problem] = catalogue.problems
    assert (problem.line, "Did you mean `forum`" in problem.message) == (4, True)
    assert "w" in catalogue.watches


def test_a_missing_folder_is_bad_usage(tmp_path):
    with pytest.raises(UsageError, match="Cannot read the config folder"):
        load_catalogue(tmp_path / "nowhere")


def test_in_a_checkout_a_bundled_file_gives_way_to_ones_own(tmp_path):
    bundled = {"world/github.yaml": shipped_files()["github"].read_bytes()}
    catalogue = load(tmp_path, bundled | {"github.yaml": "extends: github\ntitle: Mine"})
    assert (catalogue.lists["github"].title, catalogue.problems) == ("Mine", [])
