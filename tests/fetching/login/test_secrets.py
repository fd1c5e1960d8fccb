"""A secret that a page shows reaches neither the database, nor an export, nor a webhook."""

import html

import pytest

from hotspider.config.templates import mask
from hotspider.demo.server import Answer
from tests.fetching.login import club as club_module
from tests.fetching.login.club import Club
from tests.sites.pages import configure, page, stored

PIN = "739104"


def everything(project):
    return str([list(project.db[name].find()) for name in project.db.list_collection_names()])


@pytest.fixture
def password(request, project, monkeypatch):
    monkeypatch.setattr(club_module, "PASSWORD", request.param)
    monkeypatch.setenv("CLUB_PASSWORD", request.param)
    project.env["CLUB_PASSWORD"] = request.param
    return request.param


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("PIN:2024. 密码2024, ?pin=2024&", "PIN:***. 密码***, ?pin=***&"),
        ("120245 3.2024 2024.5 2024-05-01 1/5/2024", None),
    ],
)
def test_digits_are_masked_only_as_a_whole_number(text, masked):
    assert mask(text, ("2024",)) == (masked or text)
    assert mask(text.encode(), ("2024",)) == (masked or text).encode()


@pytest.mark.parametrize("password", [PIN], indirect=True)
def test_a_list(serve, project, password):
    rows = [
        {"t": f"Your PIN is {PIN}", "n": int(PIN), "pin": int(PIN)},
        {"t": "Order 17391045", "n": 17391045},
    ]
    club, hook = Club(serve, {"/hot": Answer.json(rows[1:])}), serve({"*": "ok"})
    keys = "format: json\nrows: '[*]'\nfields: {title: t, heat: n, pin: pin}"
    project.write("club", f"url: {club.url}/hot\ndelay: 0\nlogin: {club.login()}\n{keys}")
    project.write("pins", f"kind: watch\nmatch: {{any: [PIN]}}\nnotify: {hook.url}/hook")
    project.crawl_here("club")
    club.routes["/hot"] = club.for_members(Answer.json(rows))
    project.crawl("club", "-O", "out.json")
    sent = b"".join(hit.body for hit in hook.hits).decode()
    for place in (everything(project), (project.folder / "out.json").read_text(), sent):
        assert "Your PIN is ***" in place
        assert PIN not in place.replace("17391045", "")
    found = [(one["title"], one.get("heat")) for one in project.db.entries.find().sort("rank")]
    assert found == [("Your PIN is ***", None), ("Order 17391045", 17391045)]


@pytest.mark.parametrize("password", [PIN, "tea&<cake>"], indirect=True)
def test_a_site(serve, project, password):
    shown = html.escape(password)
    club = Club(serve, {"/": page(f"/reset?p={PIN}" if password == PIN else "", title=shown, text=shown)})
    configure(project, club, login=club.login(), fields="{shown: p}")
    project.crawl_here("site")
    assert stored(project, "extra") == {"/": {"shown": "***"}}
    assert password not in everything(project)


@pytest.mark.parametrize(
    "header", ["Cookie: 'lang=zh-CN; sid={}'", "Authorization: Bearer {}", "X-Api-Key: {}"]
)
def test_a_key_that_is_typed_into_a_header(serve, project, header):
    key = "0a1b2c3d4e5f6a7b8c9d"
    configure(project, serve({"/": page(text=f"zh-CN {key}")}), headers=f"{{{header.format(key)}}}")
    project.crawl_here("site")
    assert stored(project, "text") == {"/": "zh-CN ***"}


@pytest.mark.parametrize(
    "keys",
    [
        "kind: site\nstart_urls: {}",
        "url: {}\nrows: a\nfields: {{title: ./text(), url: ./@href}}\n"
        "follow: {{url: '{{{{ url | raw }}}}', fields: {{text: p}}}}",
    ],
)
def test_a_password_in_the_url_signs_in_and_is_not_stored(serve, project, keys):
    site = serve({"/": page("/next"), "/next": page(text="hunter2")})
    project.write("club", keys.format(site.url.replace("//", "//ann:hunter2@")) + "\ndelay: 0")
    project.crawl_here("club")
    signed = {hit.path for hit in site.hits if hit.headers.get("authorization") == "Basic YW5uOmh1bnRlcjI="}
    assert signed >= {"/", "/next"}
    assert f"{site.url}/next" in everything(project)
    assert "hunter2" not in everything(project)
