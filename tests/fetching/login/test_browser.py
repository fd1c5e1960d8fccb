"""Signing in where the source is rendered."""

import pytest

from hotspider.demo.server import Answer
from hotspider.errors import Cause
from tests.fetching.login.club import Club
from tests.sites import pages

SHOW = "r.json().then(names => document.body.innerHTML = names.map(name => `<li><a href=/more>${name}</a>`))"
WITH_COOKIE = f"<body><script>fetch('/data').then(r => {SHOW})</script>"
WITH_TOKEN = f"""<body><script>
    if (!localStorage.token) location = '/login';
    else fetch('/data', {{headers: {{Authorization: 'Bearer ' + localStorage.token}}}}).then(r => {SHOW})
</script>"""
IN_TWO_STEPS = """<body><script>
    document.body.innerHTML = '<input id=user><button></button><button>Next</button>';
    document.querySelectorAll('button')[1].onclick = () => {
        const user = document.querySelector('input').value;
        document.body.innerHTML = '<input placeholder=password type=password><button>Sign in</button>';
        document.querySelector('button').onclick = async () => {
            const body = JSON.stringify({user, password: document.querySelector('input').value});
            fetch('TRACKER', {method: 'POST', body, mode: 'no-cors'}).catch(() => {});
            const answer = await fetch('/api/login', {method: 'POST', body});
            if (answer.ok) { localStorage.token = (await answer.json()).data.token; location = '/welcome' }
        }
    }
</script>"""


def join(project, club, login=None, render="{wait_for: li}", more=""):
    keys = f"rows: li\nfields: {{title: a, url: a::attr(href)}}\ndelay: 0\nrender: {render}\n{more}"
    project.write("club", f"url: {club.url}/\nlogin: {login or club.login()}\n{keys}")


@pytest.fixture
def app(serve):
    """A single-page application that keeps its token in localStorage."""
    club = Club(serve, {"/data": Answer.json(["Members only"])})
    club.tracker, club.turn_away = serve({"/": ""}), Answer(status=401)
    club.routes |= {"/": WITH_TOKEN, "/login": IN_TWO_STEPS.replace("TRACKER", club.tracker.url)}
    return club


def test_a_form_in_the_browser_gives_cookies_to_renders_and_plain_requests(serve, project, visit):
    club = Club(serve, {"/": WITH_COOKIE, "/data": Answer.json(["Members only"]), "/more": "<b>More</b>"})
    join(project, club, more="follow: {fields: {more: b}}")
    assert (visit(), visit(), club.tries) == (["Members only"], ["Members only"], 1)
    club.sessions.clear()
    assert (visit(), club.tries) == (["Members only"], 2)
    assert project.db.entries.find_one()["extra"] == {"more": "More"}


def test_an_application_with_a_form_in_two_steps(project, app, visit):
    join(project, app)
    assert (visit(), visit(), app.tries) == (["Members only"], ["Members only"], 1)
    app.sessions.clear()
    assert (visit(), app.tries) == (["Members only"], 2)
    assert app.tracker.targets() == []


def test_a_wrong_password_is_typed_once(serve, project, visit, monkeypatch):
    monkeypatch.setenv("CLUB_PASSWORD", "wrong horse")
    club = Club(serve, {"/": WITH_COOKIE})
    join(project, club)
    errors = [visit(), visit()]
    assert {(error.cause, "refused the sign-in" in error.message) for error in errors} == {
        (Cause.LOGIN, True)
    }
    assert club.tries == 1


def test_the_token_of_a_json_login_goes_with_the_pages_own_calls(serve, project, visit):
    club = Club(serve, {"/data": Answer.json(["Members only"])})
    club.routes["/"] = WITH_COOKIE
    join(project, club, club.api_login())
    assert visit() == ["Members only"]


def test_auto_takes_the_browser_for_a_form_that_a_script_makes(project, app, visit):
    join(project, app, render="auto")
    assert (visit(), app.tries) == (["Members only"], 1)


def test_a_rendered_site_whose_script_leaves_for_the_login_page(serve, project):
    club = Club(serve, {"/": pages.page("/a", "/b"), "/a": pages.page(text="A"), "/b": pages.page(text="B")})
    club.lifetime, club.turn_away = 2, "<script>location = '/login'</script>"
    pages.configure(project, club, login=club.login(), render="true")
    project.crawl_here("site")
    assert {path: text[:1] for path, text in pages.stored(project, "text").items()} == {
        "/": "l",
        "/a": "A",
        "/b": "B",
    }
    assert club.tries == 2
