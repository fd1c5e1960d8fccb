"""What the server shows of alerts and of channels."""

import re

import requests

from tests.web.server import running_server

GAME = "马刺 vs 湖人 全场录像"


def test_the_page_shows_what_was_folded_and_who_refuses(bench, serve, webhook):
    site = serve({"/b/game.html": "<script>alert(1)</script>"})
    webhook.accepts = lambda message: False
    bench.watch(notify=webhook.url, download="saved")
    rows = {"a": (GAME, None), "b": (f"{GAME}！", f"{site.url}/b/game.html"), "c": (GAME, f"{site.url}/gone")}
    bench.crawl(*(bench.snapshot(*pair) for pair in rows.items()))
    with running_server(bench.project.options) as server:
        page, metrics = (requests.get(server.url + path).text for path in ("/alerts", "/metrics"))
        (link,) = re.findall(r'href="(/alerts/\w+/files/0)"', page)
        file, missing = requests.get(server.url + link), requests.get(f"{server.url}{link[:-1]}1")
    assert all(text in page for text in (f"{GAME}！", "HTTP 404", "is not taking the alerts", "error=500"))
    assert file.text == "<script>alert(1)</script>" and missing.status_code == 404
    assert file.headers["content-disposition"] == 'attachment; filename="game.html"'
    assert re.search(r'hotspider_channel_up\{channel="json-\w+",watch="spurs"} 0', metrics)
