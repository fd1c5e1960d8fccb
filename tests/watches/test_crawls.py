"""Watches inside real crawls."""

import signal
import time

from hotspider.demo.server import Answer
from tests.project import wait_until


def index(*posts):
    return "".join(f'<li><a href="/post/{number}">{title}</a></li>' for number, title in posts)


def forum_source(project, forum, more=""):
    project.write(
        "forum", f"url: {forum.url}/\nrows: li\nfields: {{title: a, url: a::attr(href)}}\ndelay: 0\n{more}"
    )


def test_the_basketball_fan(project, serve, webhook, mailbox, monkeypatch):
    recording = bytes(range(256)) * 4096
    page = '<a href="/rules">版规</a> <a class="video" href="/files/马刺.mp4">下载</a>'
    forum = serve(
        {"/": index((1, "湖人 全场录像")), "/post/3": page, "/files/%E9%A9%AC%E5%88%BA.mp4": recording}
    )
    forum_source(project, forum, "revisit: 0.3s")
    project.write(
        "spurs",
        f"""
        kind: watch
        sources: [forum]
        match: {{any: [马刺, Spurs], all: [录像], none: [预告]}}
        notify: ["{webhook.url}", "{mailbox.url}"]
        download: {{to: downloads/spurs, links: a.video}}
        """,
    )
    crawl = project.start("scrapy", "crawl", "trending", "-a", "mode=forever")
    wait_until(lambda: project.db.snapshots.find_one())
    webhook.accepts = lambda message: len(webhook.site.hits) > 1  # down at first
    posts = [(3, "馬刺 vs 勇士 全場錄像"), (2, "马刺 录像 预告"), (1, "湖人 全场录像")]
    forum.routes["/"] = index(*posts)
    file = project.folder / "downloads/spurs/马刺.mp4"
    wait_until(lambda: file.exists() and project.db.alerts.find_one({"unsent": False}))
    crawl.send_signal(signal.SIGINT)
    crawl.wait(20)

    forum.routes["/"] = index(*reversed(posts))
    monkeypatch.chdir(project.folder)
    project.crawl_here()
    assert file.read_bytes() == recording and list(file.parent.iterdir()) == [file]
    assert [one["message"] for one in webhook.messages] == [f"{posts[0][1]}\nforum #1\n{forum.url}/post/3"]
    assert [posts[0][1] in mail.get_content() for mail in mailbox.messages] == [True]
    assert [row["title"] for row in project.json("watch", "spurs")] == [posts[0][1]]
    assert "Traceback" not in crawl.log.read_text()


def test_a_wall_brings_no_alert_but_an_outage_brings_one(project, serve, webhook, other_webhook):
    forum = serve({"/": "<p>马刺 球迷请先登录</p>"})
    forum_source(project, forum)
    project.write("spurs", f"kind: watch\nmatch: 马刺\nnotify: {webhook.url}")
    project.write("health", f"kind: watch\nfailures: 2\nnotify: {other_webhook.url}")
    counts = []
    for _ in range(3):
        project.crawl_here()
        counts.append(other_webhook.times("forum is failing"))
    assert counts == [0, 1, 1]
    assert [one["message"].partition("\n")[0] for one in webhook.messages] == ["forum 持续抓取失败。"]


def test_new_and_changed_pages_alert(project, serve, webhook):
    site = serve(
        {"/": '<a href="/a">a</a> <a href="/b">b</a>', "/a": "<p>马刺赢了。</p>", "/b": "<p>无关</p>"}
    )
    project.write("news", f"kind: site\nstart_urls: {site.url}/\ndelay: 0")
    project.write("spurs", f"kind: watch\nmatch: 马刺\nnotify: {webhook.url}")
    project.crawl_here("news")
    site.routes["/b"] = "<p>别的事。马刺又赢了。</p>"
    project.crawl_here("news")
    assert [webhook.times(text) for text in ("马刺赢了。", "马刺又赢了。", "别的事")] == [1, 1, 0]


def test_a_stuck_download_does_not_keep_a_stopped_crawl_alive(project, serve):
    def drip():
        for _ in range(600):
            yield b"x"
            time.sleep(0.1)

    forum = serve({"/": index((1, "马刺")), "/post/1": Answer(drip(), type="video/mp4")})
    forum_source(project, forum)
    project.write("spurs", "kind: watch\ndownload: saved")
    crawl = project.start("scrapy", "crawl", "trending")
    wait_until(lambda: list(project.folder.glob("saved/.*.part")))
    crawl.send_signal(signal.SIGTERM)
    crawl.wait(20)
    assert not list((project.folder / "saved").iterdir())
    assert project.db.alerts.find_one()["task"] == "waiting"


def test_the_test_message_reports_each_channel(project, webhook):
    project.write("spurs", f"kind: watch\nnotify: ['{webhook.url}', 'nosuch://s3cret']")
    result = project.hotspider("watch", "spurs", "--test", status=1)
    assert len(webhook.messages) == 1
    assert "does not accept this URL" in result.stdout and "s3cret" not in result.stdout + result.stderr


def test_a_forever_crawl_takes_up_a_new_watch_and_sends_its_digest_on_time(project, serve, webhook):
    forum = serve({"/": index((1, "马刺 第一场"))})
    forum_source(project, forum, "revisit: 0.2s")

    def script():
        wait_until(lambda: project.db.snapshots.find_one())
        project.write("spurs", f"kind: watch\nnotify: {webhook.url}\ndigest: 4s")
        wait_until(lambda: webhook.messages)
        forum.routes["/"] = index((2, "马刺 第二场"))
        wait_until(lambda: project.db.alerts.count_documents({}) == 2)
        forum.routes["/"] = Answer(status=404)  # no more snapshots, so only its timer can send the digest
        return wait_until(lambda: webhook.times("第二场"))

    project.crawl_here(mode="forever", until=script)
    assert [webhook.times(title) for title in ("第一场", "第二场")] == [1, 1]
    assert len(webhook.messages) == 2
