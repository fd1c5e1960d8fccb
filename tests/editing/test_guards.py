"""Each test tries to use the editor as a way into the machine, and finds that nothing has changed."""

import json
import sys

import pytest

from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.demo.server import Answer, LocalSite
from hotspider.editing.folder import ConfigFolder
from hotspider.editing.refusals import EditRefused
from hotspider.editing.validation import validate
from hotspider.errors import UsageError
from hotspider.web.server import check_edit_token
from tests.editing import town
from tests.project import wait_until
from tests.web.server import CROSS_SITE

LIST = "url: https://example.org/hot\nrows: li\nfields: {title: a}\n"
KEYED = LIST + "headers: {X-Key: '{{ env.SHOP_KEY }}'}\n"
WATCH = "kind: watch\nmatch: school\n"
SECRET = "tgram://123456789:s3cret-token/42"
READER, EDITOR = "the-readers-token", "the-editors-token"


@pytest.fixture
def change(tmp_path):
    """`change(old, new)` vets a file's new text as every route does, and gives what would be saved."""

    def change(old, new, allow_private=False):
        if old:
            (tmp_path / "one.yaml").write_text(old)
        file = ConfigFolder(tmp_path, load_catalogue(tmp_path)).open("one")
        text = new(file.shown) if callable(new) else new
        return validate(file, text, tmp_path / "downloads", allow_private=allow_private)

    return change


@pytest.mark.parametrize(
    "text",
    [
        WATCH + "run: [touch, x]",
        WATCH + '"\\x72un": [touch, x]',
        WATCH + "<<: {run: [touch, x]}",
        LIST + "python: {rows: 'json:loads'}",
        LIST + "proxy: http://127.0.0.1:1",
        LIST + "login: {url: 'https://example.org/in', form: {user: me}}",
        LIST + "warc: archive",
        LIST + "proxy: false",
        LIST + "a_key_of_next_year: x",
        LIST + "boards: {a: {python: {rows: 'json:loads'}}}",
        "kind: site\nstart_urls: https://example.org/\nwarc: ../archive",
        KEYED,
        LIST + "query: {a: \"{{ env['SHOP_KEY'] }}\"}",
        LIST + 'json: {a: [{b: "{{ \\x65nv.SHOP_KEY }}"}]}',
        LIST + "body: '{% if env.SHOP_KEY > \"m\" %}yes{% endif %}'",
        LIST + "body: '{% set e = env %}{{ e.SHOP_KEY }}'",
        LIST + "body: '{# {{ env.SHOP_KEY }} #}'",
        LIST + "body: '{{ now.strftime(\"%Y\") }}'",
        LIST + "body: '{{ 9 ** 9 ** 9 ** 9 }}'",
        LIST + "body: '{{ now | attr(\"tzinfo\") }}'",
        LIST.replace("title: a", "title: {template: '{{ env.SHOP_KEY }}'}"),
        # These become templates only when their full-width characters are read as meant.
        LIST.replace("title: a", "title: a, fields: {template: '｛｛ env.SHOP_KEY ｝｝'}"),
        LIST.replace("/hot", "/{{ env.SHOP_KEY | default(default_value＝1) }}"),
        "extends: github\nheaders: {X-Key: '{{ env.SHOP_KEY }}'}",
        WATCH + "message: '{{ env.SHOP_KEY }}'",
        WATCH + "notify: '{{ env.NOTIFY_URL }}'",
        WATCH + "notify: \"json://example.org/{{ 'a' }}\"",
        WATCH + "notify: syslog://",
        WATCH + "notify: 'slack://a/b/c?template=notes.txt'",
        WATCH + "notify: 'https://hooks.slack.com/services/T/B/c?a=1;%54emplate=notes.txt'",
        WATCH + "notify: 'mailtos://a:b@example.org?pgpprv=key.asc'",
        WATCH + "download: files",
        WATCH + "download: ~/files",
        WATCH + "download: {to: HERE}",
        WATCH + "download: {to: HERE/downloads/../configs}",
        WATCH + "download: {to: HERE/downloads/link}",
    ],
)
def test_nothing_of_the_machines_can_be_added(change, tmp_path, text):
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UsageError):
        change(None, text.replace("HERE", str(tmp_path)), allow_private=True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (KEYED, KEYED.replace("example.org", "example.net")),
        (KEYED, KEYED.replace("SHOP_KEY", "OTHER_KEY")),
        (KEYED, KEYED + "warm_up: https://example.net/"),
        (KEYED, KEYED + "follow: {url: 'https://example.net/', fields: {a: b}}"),
        (KEYED, KEYED + "kind: watch"),
        (KEYED + "public_only: true", KEYED),
        (
            KEYED + "boards: {a: {title: x}}\nparams: {title: y}",
            KEYED + "boards: {a: {title: z}}\nparams: {title: y}",
        ),
        (
            LIST + "python: {request: 'copy:copy'}",
            LIST.replace("org", "net") + "python: {request: 'copy:copy'}",
        ),
        (LIST + "proxy: http://a:b@example.org", lambda shown: shown.replace("/hot", "/cold")),
        (LIST + "proxy: http://a:b@example.org", LIST + "proxy: http://example.net"),
        (LIST + "login: {url: 'https://example.org/in'}", LIST + "login: {url: 'https://example.net/in'}"),
        (LIST + "warc: a", LIST + "warc: b"),
        (WATCH + "run: [echo, a]", WATCH + "run: [echo, b]"),
        (WATCH + "run: [echo, a]", WATCH + "run: [echo, a]\ndownload: {links: a}"),
        (
            WATCH + "message: '{{ env.SHOP_KEY }}'",
            WATCH + "message: '{{ env.SHOP_KEY }}'\nnotify: json://example.net",
        ),
        (
            WATCH + "notify: 'json://example.org/{{ env.KEY }}'",
            WATCH + "notify: 'json://example.net/{{ env.KEY }}'",
        ),
        (WATCH + "run: [echo\n", WATCH + "run: [echo]\n"),
    ],
)
def test_nor_changed_nor_sent_elsewhere(change, old, new):
    with pytest.raises(EditRefused):
        change(old, new, allow_private=True)


def test_the_rest_of_such_a_file_can_be_changed(change, tmp_path):
    assert change(KEYED, KEYED + "title: Shop\nenabled: false").sources[0].title == "Shop"
    owners = WATCH + "run: [echo]\ndownload: mine\nnotify: '{{ env.NOTIFY_URL }}'\n"
    assert change(owners, lambda shown: shown.replace("school", "pool")).text == owners.replace(
        "school", "pool"
    )
    assert change(WATCH, WATCH + f"download: {tmp_path}/downloads/a").sources[0].download.to.name == "a"


def test_a_proxys_and_a_logins_passwords_are_hidden_and_kept(change):
    owners = (
        LIST
        + "proxy: me:s3cret@example.org:8080\nlogin: {url: 'https://example.org/', form: {pin: s3cret}}\n"
    )
    shown = []
    assert change(owners, lambda text: shown.append(text) or text + "title: A").text == owners + "title: A"
    assert "s3cret" not in shown[0]


def test_a_module_is_not_even_imported(project, start, files, monkeypatch):
    (project.folder / "planted.py").write_text("def rows(reply): ...")
    monkeypatch.syspath_prepend(project.folder)
    server, text = start(), LIST + "python: {rows: 'planted:rows'}"
    form = {"text": text, "mode": "yaml"}
    assert [server.put("a", text).status_code, server.preview(text).status_code] == [403, 403]
    for action in ("save", "preview", "switch", "show-page", "test"):
        assert "can only be set in the file" in server.ask("POST", f"/draft/{action}", form).text
    assert "planted" not in sys.modules and files() == {}


def test_a_name_cannot_leave_the_folder(project, start):
    server, before = start(), set(project.folder.rglob("*.yaml"))
    for name in ("..%2Fout", "%2E%2E%5Cout", ".hidden", "a%00b", "trending", "长" * 100):
        assert 400 <= server.put(name, WATCH).status_code < 500, name
    for name in ("../out", str(project.folder / "out")):
        assert "cannot be a name" in server.ask("POST", "/draft/save", {"text": WATCH, "name": name}).text
    assert server.put("a", WATCH + "name: b").status_code == 422
    assert set(project.folder.rglob("*.yaml")) == before


@pytest.mark.parametrize(
    "text",
    [
        f"notify: {SECRET}",
        f"notify: ['{SECRET}', \"{SECRET}/2\"]",
        f"notify:\n  - >-\n    {SECRET}\n  # - {SECRET}/old\n",
        f"note: &a {SECRET}\nnotify: *a",
        f"<<: {{notify: '{SECRET}'}}",
        f"notfy: {SECRET}",
        f'notify: ["{SECRET}',
        f"notify: a\n---\nnotify: {SECRET}",
        f"notify：{SECRET}",
        f"notify:{SECRET}",
    ],
)
def test_a_channel_is_never_shown(tmp_path, text):
    (tmp_path / "one.yaml").write_text(WATCH + text)
    catalogue = load_catalogue(tmp_path)
    try:
        shown = ConfigFolder(tmp_path, catalogue).open("one").shown
    except EditRefused as error:
        shown = str(error)
    assert "s3cret" not in shown + str(catalogue.problems)


@pytest.mark.parametrize(
    "text",
    [
        "title: HIDDEN",
        "note: see HIDDEN",
        "notify: &a HIDDEN\ntitle: *a",
        "notify: json://example.net/?to=HIDDEN",
        "notify: [HIDDEN/../example.net]",
        "tags: HIDDEN",
        "message: |\n  # HIDDEN",
    ],
)
def test_nor_moved_to_where_it_would_be(change, text):
    with pytest.raises(EditRefused, match="hidden"):
        change(WATCH + f"notify: {SECRET}", lambda shown: WATCH + text.replace("HIDDEN", shown.split()[-1]))


def test_a_channel_is_in_no_answer_and_survives_an_edit(project, start):
    server = start()
    saved, read = server.put("school", WATCH + f"notify: {SECRET}\n"), server.read("school")
    answers = [saved, read, server.put("school", read.text.replace("school", "pool"))]
    answers += [server.preview(read.text, name="school"), *map(server.get, ("/edit/school", "/alerts"))]
    assert [answer.status_code for answer in answers] == [201, 200, 200, 200, 200, 200]
    assert not any("s3cret" in answer.text for answer in answers)
    file = project.config_dir / "school.yaml"
    assert f"match: pool\nnotify: {SECRET}\n" in file.read_text() and file.stat().st_mode & 0o077 == 0
    assert server.put("other", read.text).status_code == 422


def test_a_saved_source_reaches_no_private_address_in_any_process(project, start):
    site, server = LocalSite(town.routes()), start()
    by_name = town.config(site).replace("127.0.0.1", "localhost")
    for text in (town.config(site), by_name + "public_only: false", f"kind: site\nstart_urls: {site.url}"):
        assert "private" in server.preview(text).json()["detail"]
    assert "private network" in server.ask("POST", "/add/source", {"url": site.url}).text
    assert "private network" in server.ask("POST", "/draft/show-page", {"text": by_name}).text
    assert "public_only: true" in server.put("town", by_name + "public_only: false").text
    assert "public_only: true" in server.put("town", by_name).text
    wait_until(lambda: project.db.sources.find_one({"cause": "address"}))
    project.crawl("town", status=1)
    site.close()
    assert site.hits == []


def test_only_a_change_that_could_move_a_request_adds_the_guard(change):
    assert not change(LIST, LIST + "title: Ours\nrevisit: 1h").sources[0].public_only
    assert not change(LIST, LIST + "render: true", allow_private=True).sources[0].public_only
    assert change(LIST, LIST + "warm_up: https://example.net/").sources[0].public_only
    assert change(LIST + "public_only: true", LIST).sources[0].public_only


def test_a_saved_channel_or_download_reaches_no_private_address(project, start, serve, smtp_port):
    site, private = serve(town.routes()), serve({"*": Answer.json({})})
    site.routes["/notices"] = f'<li class="notice"><a href="{private.url}/plan.pdf">school</a>'
    project.write("town", town.config(site))
    channels = [
        private.url,
        private.url.replace("http", "json"),
        f"mailto://a:b@town.example:{smtp_port}?smtp=127.0.0.1",
    ]
    text = WATCH + f"notify: {json.dumps(channels)}\ndownload: {project.options.data_dir}/downloads"
    server = start()
    assert server.ask("POST", "/draft/test", {"text": text}).text.count("private or link-local") == 3
    assert server.put("school", text).status_code == 201
    project.crawl_here()
    alert = project.db.alerts.find_one()
    assert alert["unsent"] and "private" in alert["error"] and private.hits == []


def test_without_the_flag_the_server_only_reads(project, start, files):
    project.write("school", WATCH)
    server, before = start(edit=False), files()
    assert {answer.status_code for answer in every_change(server, {})} == {403}
    assert files() == before and "/edit/" not in server.get("/alerts").text


def every_change(server, headers, **parameters):
    routes = """
        GET /api/v1/configs/school, PUT /api/v1/configs/school, DELETE /api/v1/configs/school,
        POST /api/v1/preview, GET /edit/school, GET /add/watch,
        GET /add/source, POST /add/source, GET /draft/copy/1,
        POST /draft/save, POST /draft/test, POST /edit/school/off,
        POST /edit/school/delete, POST /edit/school/repair
    """
    return [server.ask(*route.split(), WATCH, headers, **parameters) for route in routes.split(",")]


@pytest.mark.parametrize("edit_token", [None, EDITOR])
def test_the_readers_token_gains_no_power(project, start, files, edit_token):
    project.write("school", WATCH)
    server, before = start(token=READER, edit_token=edit_token), files()
    cookie = server.ask("POST", "/sign-in", {"token": READER}).headers["set-cookie"].partition(";")[0]
    answers = [
        *every_change(server, {"Authorization": f"Bearer {READER}"}),
        *every_change(server, {"Cookie": cookie}),
        *every_change(server, {}, token=READER),
    ]
    assert {answer.status_code for answer in answers} == {403}
    assert {answer.status_code for answer in every_change(server, {}, token=EDITOR)} == {401}
    assert files() == before


def test_the_edit_token_is_needed_on_loopback_too_and_is_a_secret_of_its_own(start):
    server = start(edit_token=EDITOR)
    assert server.put("school", WATCH).status_code == 403
    assert server.put("school", WATCH, {"Authorization": f"Bearer {EDITOR}"}).status_code == 201
    for edit_token in (READER, "short"):
        with pytest.raises(UsageError, match="HOTSPIDER_EDIT_TOKEN"):
            check_edit_token(Options(token=READER, edit_token=edit_token))


def test_another_site_changes_nothing_whatever_it_holds(project, start, files):
    project.write("school", WATCH)
    plain, locked, before = start(), start(token=READER, edit_token=EDITOR), files()
    cookie = locked.ask("POST", "/sign-in", {"token": EDITOR}).headers["set-cookie"].partition(";")[0]
    answers = every_change(plain, {"Host": "rebound.invalid"})
    for headers in CROSS_SITE:
        answers += every_change(plain, headers) + every_change(
            locked, {"Cookie": cookie, **headers}, token=READER
        )
    assert {answer.status_code for answer in answers} == {403}
    assert files() == before


def test_a_token_with_a_plus_opens_the_address_and_a_feeds_key_opens_only_feeds(start):
    server = start(token="one+two/three=")
    page = server.get("/?token=one+two/three=")
    assert page.status_code == 200 and "one+two" not in page.text
    key = page.text.partition("events.atom?token=")[2].partition('"')[0]
    assert [server.get(path, token=key).status_code for path in ("/feeds/events.atom", "/", "/metrics")] == [
        200,
        401,
        401,
    ]
    for target in ("//example.net", "https://example.net", "/\\example.net", "/\t/example.net"):
        assert (
            server.ask("POST", "/sign-in", {"token": "one+two/three=", "next": target}).headers["location"]
            == "/"
        )
