"""Lists that sign in."""

import gzip
import json
import stat
import time
from urllib.parse import quote_plus

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.problems import BadFile
from hotspider.demo.server import Answer
from hotspider.errors import Cause
from tests.fetching.calls import robots
from tests.fetching.login.club import FORM, PASSWORD, Club, cookie
from tests.lists.crawls import configure, hot_list


@pytest.fixture
def club(serve):
    return Club(serve, {"/hot": hot_list("Members only")})


def join(project, club, login=None, name="club", **keys):
    configure(project, name, f"{club.url}/hot", login=login or club.login(), **keys)


def session_file(project):
    (path,) = (project.options.data_dir / "sessions").glob("*.json")
    return path


def end_wait(project):
    """Gives the seconds that were left."""
    record = json.loads(session_file(project).read_text())
    session_file(project).write_text(json.dumps(record | {"wait_until": 0}))
    return round(record["wait_until"] - time.time(), -1)


@pytest.mark.parametrize(
    ("turn_away", "keys"),
    [
        (Answer.redirect("/login/?next=/hot"), ""),
        (Answer(status=401), ""),
        (Answer("<form id=login></form>"), "signed_out: 'form#login'"),
        (Answer.json({"code": -101}), "signed_out: 'code == `-101`'"),
    ],
)
@pytest.mark.parametrize("kind", [Club.login, Club.api_login])
def test_the_session_is_kept_between_runs_and_renewed_when_it_ends(
    project, club, visit, kind, turn_away, keys
):
    club.turn_away = turn_away
    join(project, club, kind(club, keys))
    assert (visit(), visit(), club.tries) == (["Members only"], ["Members only"], 1)
    for tries in (2, 3):
        club.sessions.clear()
        assert (visit(), club.tries) == (["Members only"], tries)
    assert stat.S_IMODE(session_file(project).stat().st_mode) == 0o600


def test_lists_and_processes_with_one_login_sign_in_once(project, club):
    for name in "abc":
        join(project, club, name=name)
    processes = [project.start("scrapy", "crawl", name) for name in ("trending", "a")]
    assert [process.wait(90) for process in processes] == [0, 0]
    assert (club.tries, sorted(project.db.snapshots.distinct("source"))) == (1, ["a", "b", "c"])


def test_a_cookie_that_the_site_renews_is_kept(project, club, visit):
    def renewing(hit):
        club.sessions = {f"{cookie(hit, 'sid')}x": 1}
        return hot_list("Again", headers={"Set-Cookie": f"sid={cookie(hit, 'sid')}x; Path=/"})

    club.routes["/hot"] = club.for_members(renewing)
    join(project, club)
    assert (visit(), visit(), visit(), club.tries) == (["Again"], ["Again"], ["Again"], 1)


@pytest.mark.parametrize("kind", [Club.login, Club.api_login])
def test_a_wrong_password_is_tried_once_and_a_mended_one_at_once(project, club, visit, monkeypatch, kind):
    monkeypatch.setenv("CLUB_PASSWORD", "wrong horse")
    join(project, club, kind(club))
    errors = [visit() for _ in range(3)]
    assert {(error.cause, "refused the sign-in" in error.message) for error in errors} == {
        (Cause.LOGIN, True)
    }
    assert (club.tries, "/hot" in club.site.targets()) == (1, False)
    assert [(end_wait(project), visit())[0] for _ in range(3)] == pytest.approx(
        [3600, 4 * 3600, 86400], abs=30
    )
    monkeypatch.setenv("CLUB_PASSWORD", PASSWORD)
    assert (visit(), club.tries) == (["Members only"], 5)


def test_another_password_of_digits_is_a_new_one(project, club, visit):
    for password in (123456, 123456, 654321):
        join(project, club, club.login(how=f"json: {{user: ada, password: {password}}}", path="/api/login"))
        visit()
    assert club.tries == 2


def test_a_sign_in_that_seems_to_work_but_does_not_is_not_repeated(project, club, visit):
    club.lifetime = 0
    join(project, club)
    assert ["still asks to sign in" in visit().message for _ in range(3)] == [True] * 3
    assert club.tries == 1
    assert [(end_wait(project), visit())[0] for _ in range(2)] == pytest.approx([60, 300], abs=30)


def test_the_sites_own_trouble_is_no_wrong_password(project, club, visit):
    club.routes["/session"] = Answer(status=500)
    join(project, club)
    assert "answers HTTP 500" in visit().message
    assert (club.site.targets().count("/session"), end_wait(project) <= 60) == (1, True)
    club.routes["/session"] = club.by_form
    assert visit() == ["Members only"]


def test_a_damaged_session_file_only_costs_a_sign_in(project, club, visit):
    join(project, club)
    visit()
    session_file(project).write_text('{"finger')
    assert (visit(), club.tries) == (["Members only"], 2)


@pytest.mark.parametrize("kind", [Club.login, Club.api_login])
def test_credentials_reach_no_log_archive_export_or_record(project, club, kind):
    def echo(hit):
        token = hit.headers.get("authorization", "")
        return Answer.json(
            [{"title": f"{PASSWORD} {token}"}], headers={"Set-Cookie": f"sid={club.given[-1]}"}
        )

    club.routes["/hot"] = club.for_members(echo)
    join(project, club, kind(club), warc="archive")
    result = project.crawl("club", "-L", "DEBUG", "-O", "out.jsonl")
    archives = [
        gzip.decompress(path.read_bytes()).decode() for path in (project.folder / "archive").iterdir()
    ]
    records = [list(project.db[name].find()) for name in project.db.list_collection_names()]
    everything = f"{result.stderr} {(project.folder / 'out.jsonl').read_text()} {archives} {records}"
    assert "***" in archives[0]
    assert [
        one for one in (PASSWORD, quote_plus(PASSWORD), "c0rrect", *club.given) if one in everything
    ] == []


def test_the_token_stays_on_the_hosts_that_the_file_names(project, serve, club, visit):
    other = serve({"*": Answer.json({"by": "x"}, status=200)})
    club.routes["/hot"] = club.for_members(
        Answer.json([{"title": "Away", "url": f"{other.url}/1"}, {"title": "Led away", "url": "/go"}])
    )
    club.routes["/go"] = club.for_members(Answer.redirect(f"{other.url}/2"))
    login = club.api_login("headers: {X-Token: '{{ token }}', Authorization: 'Bearer {{ token }}'}")
    join(project, club, login, fields="{title: title, url: url}", follow="{format: json, fields: {by: by}}")
    assert visit() == ["Away", "Led away"]
    assert sorted(other.targets()) == ["/1", "/2"]
    assert club.given[0] not in repr(other.hits)


@pytest.mark.parametrize("by_redirect", [False, True])
def test_the_password_goes_to_no_host_that_the_file_does_not_name(project, serve, club, visit, by_redirect):
    other = serve({"/session": club.by_form, "/welcome": "Hello"})
    if by_redirect:
        club.routes["/session"] = Answer.redirect(f"{other.url}/session", 307)
    else:
        club.action = f"{other.url}/session"
    join(project, club)
    assert f"would send the password to {other.url}" in visit().message
    assert other.targets() == []
    join(project, club, club.login(f"hosts: '{other.url}'"))
    visit()
    assert other.targets() == ["/session"]


def test_robots_txt_holds_for_signing_in_unless_that_is_excepted(project, club, visit):
    club.routes["/robots.txt"] = robots("User-agent: *\nDisallow: /session\nDisallow: /private")
    join(project, club)
    assert "under `login`" in visit().advice
    login = club.login("robots: {ignore: my own account}")
    join(project, club, login)
    configure(project, "private", f"{club.url}/private", login=login)
    assert (visit(), visit("private").cause, club.tries) == (["Members only"], Cause.ROBOTS, 1)


def test_signing_in_is_no_way_round_the_address_guard(project, club, visit):
    join(project, club, public_only="true", robots="{ignore: a test}")
    assert visit().cause is Cause.ADDRESS
    project.crawl("club", "-s", "ROBOTSTXT_OBEY=False", status=1)
    assert club.site.hits == []


def test_wrong_names_of_inputs_are_told_with_the_right_ones(project, club, visit):
    join(project, club, club.login(how="form: {name: a, pass: b}"))
    assert "Its inputs are mail, password, q, user" in visit().advice
    assert club.tries == 0


def test_a_form_is_sent_in_the_pages_encoding(project, club, visit):
    form = "<meta charset=gbk><form method=post><input name=user><input name=password type=password></form>"
    club.routes["/login"] = Answer(form, type="text/html")
    join(project, club, club.login(how="form: {user: 小明, password: x}"))
    visit()
    assert club.site.hits[-1].body == b"user=%D0%A1%C3%F7&password=x"


@pytest.mark.parametrize(
    ("login", "message"),
    [
        ("{url: 'http://a.test/'}", "either `form` or `json`"),
        (f"{{url: a.test, {FORM}}}", "starts with http"),
        ("{url: 'http://a.test/', form: {a: '{{ password }}'}}", "`password`, which is not defined"),
        (f"{{url: 'http://a.test/', {FORM}, signed_out: '##'}}", "not a valid CSS selector"),
        (f"{{url: 'http://a.test/', {FORM}, headers: {{A: b}}}}", "`token`, which is missing"),
        ("{url: 'http://a.test/', form: hunter2}", "expected a mapping"),
    ],
)
def test_mistakes_are_named(login, message):
    with pytest.raises(BadFile, match=message) as refusal:
        parse_source(f"url: http://a.test/\nformat: feed\nlogin: {login}", "club")
    assert "hunter2" not in str(refusal.value)
