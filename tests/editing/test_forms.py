"""From what was typed into a form to the text of a file."""

import re
from pathlib import Path

import pytest
from apprise import Apprise

from hotspider.config.problems import _models_in
from hotspider.config.watches import Watch
from hotspider.config.writing import changed
from hotspider.editing.channels import channel_address
from hotspider.editing.rules import SAFE_KEYS, check_change
from hotspider.web.dashboard.drafts import Controls

WATCH = "kind: watch\n"


@pytest.mark.parametrize(
    ("text", "place", "value", "expected"),
    [
        ("a: 1  # one\n# two\nb: 2\n", "a", 3, "a: 3  # one\n# two\nb: 2\n"),
        ("a: 1  # one\nb: 2\n", "a", None, "b: 2\n# one\n"),
        ("a:\n  - x  # one\n  - '#y'\nb: 2", "a", ["z"], "# one\na: [z]\nb: 2\n"),
        ("a: {x: 1, y: 2}\n", "a.x", None, "a: {y: 2}\n"),
        ("a: {x: 1, y: 2}\n", "a.y", None, "a: {x: 1}\n"),
        ("a:\n  x: |\n    1\n  y: 2\nb: 2\n", "a.x", None, "a:\n  y: 2\nb: 2\n"),
        ("a:\n  x: 1\nb: 2\n", "a.x", None, "b: 2\n"),
        ("extends: github\n", "fields.heat", None, "extends: github\nfields: {heat: null}\n"),
        ("a: 1\n", "b", "x\nrun: y", 'a: 1\nb: "x\\nrun: y"\n'),
    ],
)
def test_one_key_changes_and_the_rest_stays(text, place, value, expected):
    assert changed(text, tuple(place.split(".")), value) == expected


@pytest.mark.parametrize(
    ("text", "posted", "expected"),
    [
        ("match: 'a'\nfailures: 03\n", {"words:match.any": " a ", "line:failures": "03"}, None),
        (
            "match: {where: [{field: a, min: 1, max: 2}]}\n",
            {"conditions:match.where": "a min 1 a max 2"},
            None,
        ),
        ("", {"words:match.any": '小米，Xiaomi、 "a, b",,'}, "match: {any: [小米, Xiaomi, 'a, b']}\n"),
        ("digest: 2h\n", {"line:digest.every": "", "words:digest.at": "8:00"}, "digest: {at: ['8:00']}\n"),
        ("", {"conditions:match.where": "price max 20"}, "match: {where: [{field: price, max: 20}]}\n"),
        ("", {"words:match.any": "小学；停车; bus"}, "match: {any: [小学, 停车, bus]}\n"),
        ("", {"percent:price_falls": "10"}, "price_falls: 10%\n"),
        ("", {"folder:download.to": "plans"}, "download: {to: /data/plans}\n"),
        ("download: {to: /data/a, links: b}\n", {"folder:download.to": ""}, ""),
        ("", {"flag:enabled": "False", "flag:match.case": "False"}, "enabled: false\n"),
    ],
)
def test_only_a_control_that_was_changed_touches_the_file(text, posted, expected):
    form = {name: typed.split() if "where" in name else [typed] for name, typed in posted.items()}
    assert Controls(WATCH + text, Path("/data")).applied(form) == WATCH + (
        text if expected is None else expected
    )


def test_every_safe_key_of_a_watch_has_a_control(start, serve):
    page = start(llm_url=serve().url, llm_model="any").get("/add/watch").text
    controlled = {*re.findall(r'name="\w+:([\w.]+)"', page), "kind", "name", "notify", "public_only"}
    controlled |= {"sources", "tags"}  # this folder has none to offer
    wanted = set()
    for name, field in Watch.model_fields.items():
        inner = next(_models_in(field.annotation), None)
        wanted |= {f"{name}.{key}" for key in inner.model_fields} if inner else {name}
    assert wanted - controlled == {"run", "run_timeout"} == Watch.model_fields.keys() - SAFE_KEYS


@pytest.mark.parametrize(
    ("service", "typed", "expected"),
    [
        ("ntfy", {"address": " my-topic "}, {"topics": ["my-topic"], "secure": True}),
        ("ntfy", {"address": "http://n.example:81/town"}, {"topics": ["town"], "port": 81}),
        ("bark", {"address": "https://api.day.app/Key1/推送内容"}, {"targets": ["Key1"], "secure": True}),
        ("telegram", {"address": "123456789:abc-D_e", "to": "-42"}, {"bot_token": "123456789:abc-D_e"}),
        ("email", {"address": "me@gmail.com", "secret": "p&ss +/%41"}, {"password": "p&ss +/%41"}),
        (
            "email",
            {"address": "me@a.example", "secret": "p", "server": "smtp.a.example:465"},
            {"smtp_host": "smtp.a.example", "port": 465, "secure_mode": "ssl", "user": "me@a.example"},
        ),
    ],
)
def test_what_a_service_shows_its_users_becomes_its_channel(service, typed, expected):
    address = channel_address(service, typed)
    check_change({}, {"kind": "watch", "notify": [address]}, {}, Path())
    made = Apprise.instantiate(address)
    assert {name: getattr(made, name) for name in expected} == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "[",
        "kind: [a]\ntitle: {a: b}\nfields: a\nrevisit: []",
        "kind: watch\nmatch: {where: [{field: [a], max: 1}], any: {}}\ndigest: [[a]]\nnotify: {a: b}",
        "kind: watch\nmatch: &a {any: [x]}\nescalate: *a\ndownload: [a]\nsources: [[a]]",
        "<<: {kind: watch, match: {any: a, none: b}, title: c}",
        "extends: [a]\nboards: [b]",
        "note: '{{ " + "(" * 2000 + " }}'",
        "note: '{{ 9 ** 9 ** 9 ** 9 }}'",
        "\0",
    ],
)
def test_no_button_fails_on_an_odd_draft(start, text):
    server = start()
    changes = {"line:title": "", "words:match.none": "", "words:match.all": "a", "conditions:keep": "a"}
    typed = {
        "channel-service": "other",
        "channel-address": "x",
        "choice": text,
        "column": "title",
        "version": "1",
    }
    typed |= {f"channel-{box}": "" for box in ("secret", "server", "to")}
    for action in (
        "preview",
        "switch",
        "choose",
        "drop-column",
        "show-page",
        "point",
        "drop-part",
        "test",
        "save",
    ):
        for mode in ("yaml", "form"):
            answer = server.ask("POST", f"/draft/{action}", {"text": text, "mode": mode, **changes, **typed})
            assert answer.status_code == 200 and 'id="editor"' in answer.text, (action, mode)
