"""Downloads, and the command that follows them."""

import json
import sys
import time
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.demo.server import Answer
from hotspider.messages import Reply
from hotspider.watches.actions import MAX_ATTEMPTS
from hotspider.watches.downloads import MAX_NAME_BYTES, file_name, safe_name

RECORD = [sys.executable, "-Sc", "import sys, json; print(json.dumps(sys.argv[1:]), file=open('calls', 'a'))"]


def saved(bench, folder="saved"):
    return {path.name: path.read_bytes() for path in (bench.project.folder / folder).glob("*")}


def calls(bench):
    return [json.loads(line) for line in (bench.project.folder / "calls").read_text().splitlines()]


@pytest.mark.parametrize(
    ("path", "disposition", "expected"),
    [
        ("/v/%E9%A9%AC%E5%88%BA.mp4?x=1", "", "马刺.mp4"),
        ("/v/..%2F..%2Fup.mp4", "", "_.._up.mp4"),
        ("/get.php?id=1", "", "马刺_湖人.mp4"),
        ("/a.bin", 'attachment; filename="../../.bashrc"', "download.bashrc"),
        ("/a.bin", "attachment; filename*=UTF-8''%E5%BD%95%E5%83%8F.mkv", "录像.mkv"),
        ("/a.bin", 'attachment; filename="录像.mkv"', "录像.mkv"),
        ("/a.bin", "attachment; filename=tea.pdf; filename*=UTF-8''%E8%8C%B6.pdf", "茶.pdf"),
        ("/a.bin", "attachment;FILENAME*=gbk'zh'%B2%E8.pdf;filename=tea.pdf", "茶.pdf"),
        ("/a.bin", "attachment; filename*=\"utf-8''%E8%8C%B6.pdf\"", "茶.pdf"),
        ("/a.bin", "attachment; filename*=%E8%8C%B6.pdf", "茶.pdf"),
        ("/a.bin", 'attachment; filename="=?UTF-8?B?6Iy2LnBkZg==?="', "茶.pdf"),
        ("/a.bin", "filename=Annual report; size=3", "Annual report"),
        ("/a.bin", 'inline; filename="a;b 100%.pdf"', "a;b 100%.pdf"),
        ("/a.bin", "attachment; filename=r%E9sum%E9.pdf", "résumé.pdf"),
        ("/a.bin", 'attachment; filename=""', "a.bin"),
        ("/%B2%E8%D2%B6.pdf", "", "茶叶.pdf"),
        ("/nul.txt", "", "_nul.txt"),
        ("/-rf.tar.gz", "", "rf.tar.gz"),
    ],
)
def test_names(path, disposition, expected):
    headers = {"content-disposition": disposition, "content-type": "video/mp4"}
    assert file_name(Reply(url=f"http://x.example{path}", body=b"", headers=headers), "马刺/湖人") == expected


@pytest.mark.parametrize(
    ("encoding", "name"), [("gbk", "茶葉三.pdf"), ("big5", "茶葉功.pdf"), ("cp1251", "Чай.pdf")]
)
def test_a_name_in_raw_bytes_is_read_in_the_encoding_of_the_page(bench, serve, encoding, name):
    disposition = f'attachment; filename="{name.encode(encoding).decode("latin-1")}"'
    routes = {
        "/": f"<meta charset={encoding}>",
        "/d": Answer(b"x", headers={"Content-Disposition": disposition}),
    }
    site = serve({**routes, "/": Answer(routes["/"].encode(), headers={"Content-Type": "text/html"})})
    bench.source("a", site.url)
    bench.watch(download="saved")
    bench.crawl(bench.snapshot("a", ("Report", f"{site.url}/d")))
    assert saved(bench) == {name: b"x"}


@given(st.text(max_size=300) | st.text("./\\- 马a", max_size=300))
def test_any_name_becomes_one_plain_file(name):
    safe = safe_name(name)
    assert 0 < len(safe.encode()) <= MAX_NAME_BYTES
    assert safe[0] not in ".- " and not set(safe) & set("/\\\0")


def test_two_games_of_one_name_are_both_kept_and_fetched_once(bench, serve):
    site = serve({"/1/game.mp4": b"one", "/2/game.mp4": b"two"})
    posts = [(f"马刺 vs 湖人 全场录像 {number}", f"{site.url}/{number}/game.mp4") for number in (1, 2)]
    bench.watch(match="马刺", download="saved")
    bench.crawl(bench.snapshot("forum", posts[0]), bench.snapshot("mirror", *posts), workers=2)
    bench.crawl(bench.snapshot("forum", *reversed(posts)))
    assert sorted(saved(bench)) == ["game (2).mp4", "game.mp4"]
    assert sorted(site.targets()) == ["/1/game.mp4", "/2/game.mp4"]


def test_a_login_page_is_not_saved_as_the_file(bench, serve):
    site = serve({"/game.mp4": Answer.redirect("/login?to=game"), "/login": "<form></form>"})
    bench.watch(match="马刺", download="saved")
    bench.crawl(bench.snapshot("forum", ("马刺 录像", f"{site.url}/game.mp4")))
    assert (saved(bench), "login page" in bench.db.alerts.find_one()["error"]) == ({}, True)
    site.routes["/game.mp4"] = b"game"
    bench.crawl()
    assert saved(bench) == {"game.mp4": b"game"}


def test_files_are_picked_from_the_page_under_robots_and_limits(bench, serve):
    hrefs = ["ok.mp4", "/private/no.mp4", "big.mp4", "file:///nowhere/x.mp4", "fourth.mp4"]
    links = "".join(f'<a class="file" href="{href}">x</a>' for href in hrefs)
    robots = Answer("User-agent: *\nDisallow: /private", type="text/plain")
    site = serve({"/robots.txt": robots, "/t/1": links, "/t/ok.mp4": b"ok", "/t/big.mp4": b"x" * 2000})
    bench.watch(download={"to": "saved", "links": "a.file", "max_size": "1kB", "max_files": 3})
    bench.crawl(bench.snapshot("forum", ("录像", f"{site.url}/t/1")))
    assert saved(bench) == {"ok.mp4": b"ok"}
    assert site.targets() == ["/t/1", "/t/ok.mp4", "/t/big.mp4"]
    alert = bench.db.alerts.find_one()
    assert alert["task"] == "failed"
    assert all(reason in alert["error"] for reason in ("robots.txt", "larger than", "max_files"))


def test_a_broken_transfer_leaves_no_file_and_is_tried_again(bench, serve):
    cut_short = Answer(iter([b"half"]), headers={"Content-Length": "8"})
    site = serve({"/game.mp4": cut_short})
    bench.watch(download="saved")
    bench.crawl(bench.snapshot("forum", ("录像", f"{site.url}/game.mp4")))
    assert saved(bench) == {}
    site.routes["/game.mp4"] = b"halfhalf"
    bench.crawl()
    assert saved(bench) == {"game.mp4": b"halfhalf"}


class Breaking:
    """A server that takes `Range`, and breaks off each answer after 100 kB."""

    def __init__(self, file, headers):
        self.file, self.headers, self.sent = file, headers, 0

    def __call__(self, hit):
        is_same = hit.headers.get("if-range") in (None, *self.headers.values())
        start = int(hit.headers.get("range", "bytes=0-")[6:-1]) if is_same else 0
        headers = {**self.headers, "Accept-Ranges": "bytes", "Content-Length": str(len(self.file) - start)}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(self.file) - 1}/{len(self.file)}"
        self.sent += len(body := self.file[start : start + 100_000])
        return Answer(self._slowly(body), 206 if start else 200, "video/mp4", headers)

    def _slowly(self, body):
        yield body
        time.sleep(0.2)  # a client drops what it has not read when the connection breaks


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize("validator", ["ETag", "Last-Modified", "X-Nothing"])
def test_a_broken_transfer_goes_on_unless_the_file_has_changed(bench, serve, validator, is_replaced):
    server = Breaking(Random(1).randbytes(350_000), {validator: '"1"'})
    bench.watch(download="saved")
    bench.crawl(bench.snapshot("forum", ("录像", f"{serve({'/game.mp4': server}).url}/game.mp4")))
    assert "game.mp4" not in saved(bench)
    if is_replaced:
        server.file, server.headers = Random(2).randbytes(350_000), {validator: '"2"'}
    while bench.db.alerts.find_one_and_update({"task": "waiting"}, {"$set": {"retry_at": None}}):
        bench.crawl()
    assert saved(bench) == {"game.mp4": server.file}
    assert is_replaced or server.sent < 400_000


def test_retries_come_to_an_end(bench, serve):
    bench.watch(download="saved")
    bench.crawl(bench.snapshot("forum", ("录像", f"{serve().url}/gone.mp4")))
    assert (
        bench.db.alerts.find_one_and_update({}, {"$set": {"attempts": MAX_ATTEMPTS - 1, "retry_at": None}})[
            "task"
        ]
        == "waiting"
    )
    bench.crawl()
    assert bench.db.alerts.find_one()["task"] == "failed"


def test_a_sources_headers_and_robots_exception_stay_on_its_host(bench, serve):
    robots = Answer("User-agent: *\nDisallow: /no", type="text/plain")
    own, other = (serve({"/robots.txt": robots, "*": b"file"}) for _ in range(2))
    bench.source("forum", own.url, headers={"X-Key": "secret"}, robots={"ignore": "it is mine"})
    bench.watch(download="saved")
    urls = [f"{own.url}/no.mp4", f"{other.url}/no.mp4", f"{other.url}/yes.mp4"]
    bench.crawl(bench.snapshot("forum", *((url, url) for url in urls)))
    assert own.hits[-1].headers["x-key"] == "secret"
    assert other.targets() == ["/yes.mp4"]
    assert not any("x-key" in hit.headers for hit in other.hits)


def test_under_scrapyd_the_folder_is_in_the_data_folder(bench, serve, monkeypatch):
    monkeypatch.setenv("SCRAPY_JOB", "1")
    bench.watch(download="saved", run=[*RECORD, "{{ file }}"])
    bench.crawl(bench.snapshot("forum", ("录像", f"{serve({'*': b'x'}).url}/game.mp4")))
    assert saved(bench, "data/saved") == {"game.mp4": b"x"}
    assert (
        str(bench.project.folder / "data/saved/game.mp4") in (bench.project.folder / "data/calls").read_text()
    )


def test_a_title_is_one_argument_and_never_an_option_or_a_template(bench):
    title = "--help; $(echo x) {{ env.HOME }}"
    bench.watch(run=[*RECORD, "{{ title }}", "--title={{ title }}"])
    bench.crawl(bench.snapshot("forum", title))
    bench.crawl(bench.snapshot("forum", title))
    assert calls(bench) == [[f" {title}", f"--title={title}"]]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"run": ["./missing"]}, "could not be started"),
        ({"run": [sys.executable, "-Sc", "raise SystemExit('no room')"]}, "status 1. no room"),
        ({"run": ["sleep", "60"], "run_timeout": 0.1}, "stopped after 0.1 s"),
    ],
)
def test_a_command_that_fails_is_reported(bench, keys, reason):
    bench.watch(**keys)
    bench.crawl(bench.snapshot("forum", "录像"))
    assert reason in bench.db.alerts.find_one({"task": "failed"})["error"]
