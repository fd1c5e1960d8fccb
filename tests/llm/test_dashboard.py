from urllib.parse import urlencode

import httpx2
from parsel import Selector

from tests.web.server import running_server

FOUND = "青川大桥深夜坍塌"


def test_pages_mark_what_the_model_wrote_and_the_editor_previews_about(project, bench, endpoint, cli):
    answers = {
        "a": {"verdict": "same"},
        "into": {"text": "<i>Bridge</i> falls"},
        "reports": {"en": "A bridge <i>fell</i>.", "zh": "大桥坍塌。"},
        "title": {"reason": "It is a bridge.", "matches": True},
    }
    endpoint.think = lambda item: next(answer for key, answer in answers.items() if key in item)
    bench.store(bench.snapshot("news", (FOUND, "https://example.org/1")))
    cli("llm")
    with (
        running_server(project.options, edit=True) as server,
        httpx2.Client(base_url=server.url, trust_env=False, timeout=90) as client,
    ):
        front = Selector(client.get("/").text)
        for page in (front, Selector(client.get(front.css(".stories h2 a::attr(href)").get()).text)):
            assert page.css(".stories h2 a::text, h1.headline::text").get() == "<i>Bridge</i> falls"
            assert page.css(".other-side span::text").getall() == ["Translated by a model", FOUND]
            assert page.css(".account::text").get().strip() == "A bridge <i>fell</i>."
            assert page.css(".account a::attr(href)").getall() == ["https://example.org/1"]
        assert "Translated" not in client.get("/?lang=zh").text
        assert "of 500,000 tokens" in client.get("/sources").text

        form = urlencode({"text": "kind: watch\nmatch: {about: bridges}\n", "mode": "yaml"})
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Origin": server.url}
        assert "It is a bridge." in client.post("/draft/preview", content=form, headers=headers).text
