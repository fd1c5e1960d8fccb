"""Sign-ins that take more than one plain form, who is blamed, and sessions that end without a word."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from hotspider.demo.server import Answer
from tests.fetching.login.club import FORM, PASSWORD, USER, Club, cookie

MEMBERS = ["Members only"]
INPUTS = "<input name=user><input type=password name=password>"


@pytest.fixture
def club(serve):
    return Club(serve, {"/hot": "<li>Members only</li>"})


def join(project, url, login):
    project.write("club", f"url: {url}/hot\nlogin: {login}\nrows: li\nfields: {{title: .}}\ndelay: 0")


def fields(hit):
    return dict(parse_qsl(hit.body.decode())) or hit.query


def door(club, needs=(), read=fields):
    """Signs in if the form has the right account and these fields, and else shows the login page again."""

    def route(hit):
        sent = read(hit)
        if not (session := club.sign_in(sent if set(needs) <= sent.keys() else {})):
            return club.routes["/login"]
        return Answer(status=302, headers={"Location": "/welcome", "Set-Cookie": f"sid={session}; Path=/"})

    return route


def second_step(hit):
    assert "password" not in fields(hit)
    user = f"<input type=hidden name=user value={fields(hit)['user']}>"
    return f"<form method=post action=/session>{user}<input type=password name=password></form>"


@pytest.mark.parametrize(
    "first",
    [
        "<form method=post action=/second><input name=user><button>Next</button></form>",
        "<form action=/second><input name=user><button>Next</button></form>",
        "<form method=post action=/second><input name=user><input type=password name=decoy hidden></form>",
        "<form method=post action=/lookup><input name=user><button>下一步</button></form>",
    ],
    ids=["posted", "by GET", "with a decoy", "redirected"],
)
def test_a_form_in_two_steps(project, club, visit, first):
    club.routes |= {"/login": first, "/second": second_step, "/session": door(club)}
    club.routes["/lookup"] = lambda hit: Answer.redirect(f"/second?user={fields(hit)['user']}", 303)
    join(project, club.url, club.login())
    assert (visit(), club.tries) == (MEMBERS, 1)


def test_a_first_step_that_leads_nowhere_does_not_blame_the_password(project, club, visit):
    club.routes["/login"] = "<form method=post><input name=user></form>"
    join(project, club.url, club.login())
    assert "has no form with password" in visit().message
    assert "c0rrect" not in str(club.site.hits)


HAND_OVERS = {
    "SAML": "<body onload='document.forms[0].submit()'><form method=post action=SITE/acs>"
    "<input type=hidden name=SAMLResponse value=TICKET><noscript><button>Continue</button></noscript></form>",
    "OpenID": "<form method=post action=SITE/acs><input type=hidden name=code value=TICKET></form>"
    "<script>setTimeout(() => document.forms[0].submit())</script>",
    "refresh": "<meta http-equiv=refresh content='0; url=SITE/acs?ticket=TICKET'>One moment",
    "script": "One moment<script>location.replace('SITE/' + 'acs?ticket=TICKET')</script>",
}


def provider_for(serve, club, hand_over, redirects=True):
    form = f"<form method=post action=/check>{INPUTS}<button>Sign in</button></form>"

    def page(_):
        return hand_over.replace("SITE", club.url).replace("TICKET", club.given[-1])

    def check(hit):
        if not club.sign_in(fields(hit)):
            return form
        return Answer.redirect("/done") if redirects else page(hit)

    def accept(hit):
        (ticket,) = fields(hit).values()
        return Answer(status=302, headers={"Location": "/welcome", "Set-Cookie": f"sid={ticket}; Path=/"})

    provider = serve({"/": form, "/check": check, "/done": page})
    club.routes |= {"/login": Answer.redirect(provider.url), "/acs": accept}
    return provider


@pytest.mark.parametrize("redirects", [True, False])
@pytest.mark.parametrize("kind", HAND_OVERS)
def test_a_provider_hands_the_session_over(project, serve, club, visit, kind, redirects):
    provider = provider_for(serve, club, HAND_OVERS[kind], redirects)
    join(project, club.url, club.login(f"hosts: '{provider.url}'"))
    assert visit() == MEMBERS
    assert club.tries == (2 if (kind, redirects) == ("script", False) else 1)


@pytest.mark.parametrize("render", ["", "render: true"])
def test_a_provider_that_the_file_does_not_name_gets_no_password(project, serve, club, visit, render):
    provider = provider_for(serve, club, HAND_OVERS["SAML"])
    join(project, club.url, club.login(render))
    assert f"would send the password to {provider.url}" in visit().message
    assert provider.targets() == ["/"]


def test_a_form_that_signs_out_is_no_hand_over(project, club, visit):
    club.routes["/welcome"] = (
        "<form method=post action=/logout><input type=hidden name=t></form>"
        "<script>const leave = () => document.forms[0].submit()</script>"
    )
    join(project, club.url, club.login("render: false"))
    assert visit() == MEMBERS


@pytest.mark.parametrize("render", ["", "render: true"])
@pytest.mark.parametrize(
    ("form", "button"),
    [
        (
            f"<input name=q><input type=submit name=find value=Search>{INPUTS}<input type=submit name=in>",
            "in",
        ),
        (f"{INPUTS}<button name=no value=1>Cancel</button><button name=in value=1>Weiter</button>", "in"),
        (
            f"{INPUTS}<button name=g value=1>Log in with X</button><button name=in value=1>登 录</button>",
            "in",
        ),
        (f"<input type=image name=top alt=Go>{INPUTS}<input type=image name=in alt=Go>", "in.x"),
    ],
    ids=["search", "cancel", "another way", "images"],
)
def test_the_button_that_signs_in_is_pressed(project, club, visit, form, button, render):
    form = form.replace("type=submit name=in", "type=submit name=in value=OK")
    club.routes |= {
        "/login": f"<form method=post action=/session>{form}</form>",
        "/session": door(club, [button]),
    }
    join(project, club.url, club.login(render))
    assert (visit(), club.tries) == (MEMBERS, 1)


def test_a_form_that_its_script_alters_is_sent_by_the_browser_from_then_on(project, club, visit):
    club.routes[
        "/login"
    ] = f"""<form method=post action=/session>{INPUTS}<button>Sign in</button></form><script>
        document.forms[0].onsubmit = ({{target}}) => {{
            target.password.value = 'x' + target.password.value }}</script>"""
    club.routes["/session"] = door(
        club, read=lambda hit: fields(hit) | {"password": fields(hit)["password"][1:]}
    )
    join(project, club.url, club.login())
    assert (visit(), club.tries) == (MEMBERS, 2)
    club.sessions.clear()
    assert (visit(), club.tries) == (MEMBERS, 3)


def test_a_form_that_a_script_makes_needs_no_key(project, club, visit):
    form = f"<form method=post action=/session>{INPUTS}<button>Sign in</button></form>"
    club.routes |= {
        "/login": f"<body><script>document.body.innerHTML = '{form}'</script>",
        "/session": door(club),
    }
    join(project, club.url, club.login())
    assert (visit(), club.tries) == (MEMBERS, 1)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Answer("CSRF verification failed.", status=403), "did not take the form"),
        (Answer("Request blocked.", status=403), "did not take the form"),
        (f"<form method=post>{INPUTS}<input name=captcha></form>", "CAPTCHA"),
        ("<form method=post><input name=code autocomplete=one-time-code></form>", "one-time code"),
        ("<meta http-equiv=refresh content='3; url=/login'>用户名或密码错误", "refused the sign-in"),
    ],
)
def test_the_password_is_blamed_only_if_the_site_refuses_it(project, club, visit, answer, said):
    club.routes["/session"] = answer
    join(project, club.url, club.login())
    error = visit()
    assert (said in error.message, "the password under" in error.advice) == (
        True,
        said == "refused the sign-in",
    )
    visit()
    assert club.site.targets().count("/session") == 1


PUBLIC = "<li>For everyone</li>"
ENDINGS = {
    "a link to sign in appears": ("<li>Members only</li>", f"<a href=/account>登录</a>{PUBLIC}"),
    "a form appears": ("<li>Members only</li>", f"<form>{INPUTS}</form>{PUBLIC}"),
    "the link to sign out goes": ("<a href='/u?do=logout&t=1'>Bye</a><li>Members only</li>", PUBLIC),
    "the cookie is taken back": (
        "<li>Members only</li>",
        Answer(PUBLIC, headers={"Set-Cookie": "sid=; Max-Age=0; Path=/"}),
    ),
}


@pytest.mark.parametrize("kind", ENDINGS)
def test_a_session_that_ends_with_the_public_list_is_renewed(project, club, visit, kind):
    page, club.turn_away = ENDINGS[kind]
    club.routes["/hot"] = club.for_members(page)
    join(project, club.url, club.login())
    assert (visit(), visit(), club.tries) == (MEMBERS, MEMBERS, 1)
    club.sessions.clear()
    assert (visit(), visit(), club.tries) == (MEMBERS, MEMBERS, 2)


def test_json_that_no_longer_names_the_member_ends_the_session(project, club, visit):
    club.routes["/hot"] = club.for_members(
        Answer.json({"data": {"isLogin": True, "list": [{"t": "Members only"}]}})
    )
    club.turn_away = Answer.json({"data": {"isLogin": False, "list": [{"t": "For everyone"}]}})
    keys = "format: json\nrows: data.list\nfields: {title: t}\ndelay: 0"
    project.write("club", f"url: {club.url}/hot\nlogin: {club.api_login()}\n{keys}")
    visit()
    club.sessions.clear()
    assert (visit(), club.tries) == (MEMBERS, 2)


def test_the_public_list_is_not_stored_when_signing_in_again_does_not_help(project, club, visit):
    club.turn_away = f"<a href=/login>Sign in</a>{PUBLIC}"
    join(project, club.url, club.login())
    visit()
    club.sessions.clear()
    club.lifetime = 0
    assert "still asks to sign in" in visit().message


def test_a_page_that_always_offers_to_sign_in_costs_no_sign_ins(project, club, visit):
    club.routes["/hot"] = lambda hit: (
        f"<a href=/login>Sign in</a><li>{cookie(hit, 'sid') and 'Members only'}</li>"
    )
    join(project, club.url, club.login())
    assert (visit(), visit(), visit(), club.tries) == (MEMBERS, MEMBERS, MEMBERS, 1)


def test_a_real_django(project, visit, tmp_path, monkeypatch):
    database, log = tmp_path / "django.sqlite", tmp_path / "django.log"
    command = [
        sys.executable,
        Path(__file__).with_name("django_site.py"),
        "127.0.0.2",
        database,
        USER,
        PASSWORD,
    ]

    def tries():
        return log.read_text().count("POST /admin/login/")

    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as server,
    ):
        try:
            url = server.stdout.readline().strip()
            join(
                project, url, f"{{url: '{url}/admin/login/?next=/hot', {FORM.replace('user:', 'username:')}}}"
            )
            assert (visit(), visit(), tries()) == (MEMBERS, MEMBERS, 1)
            with closing(sqlite3.connect(database)) as connection, connection:
                connection.execute("delete from django_session")
            assert (visit(), tries()) == (MEMBERS, 2)
            monkeypatch.setenv("CLUB_PASSWORD", "wrong horse")
            assert ("refused the sign-in" in visit().message, tries()) == (True, 3)
            assert "/static/admin/js/" in log.read_text()  # the browser found that it would send the same
        finally:
            server.terminate()
