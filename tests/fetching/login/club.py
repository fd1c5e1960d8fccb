"""A site for members, with forms that have tokens, an API, and sessions that end."""

import json
import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from hotspider.demo.server import Answer

USER, PASSWORD = "ada", "c0rrect horse&é"
FORM = "form: {user: '{{ env.CLUB_USER }}', password: '{{ env.CLUB_PASSWORD }}'}"


def cookie(hit, name):
    found = SimpleCookie(hit.headers.get("cookie", "")).get(name)
    return found and found.value


class Club:
    def __init__(self, serve, pages):
        self.sessions, self.given, self.tries = {}, [], 0
        self.lifetime = 10**6
        """The number of pages that a session is good for."""
        self.turn_away = Answer.redirect("/login?next=%2F")
        self.action = "/session"
        self.site = serve({"/login": self.form, "/session": self.by_form, "/api/login": self.by_json})
        self.site.routes |= {"/welcome": "Hello", "/logout": self.sign_out}
        self.site.routes |= {path: self.for_members(page) for path, page in pages.items()}
        self.url, self.routes = self.site.url, self.site.routes

    def form(self, hit):
        token = secrets.token_hex(8)
        return Answer(
            f"""<form action=/search><input name=q></form>
            <form method=post action=/join><input name=user><input name=mail><input name=password></form>
            <form id=login method=post action={self.action}><input type=hidden name=csrf value={token}>
            <input name=user><input type=password name=password>
            <button name=go value=1>Sign in</button></form>""",
            headers={"Set-Cookie": f"csrf={token}; Path=/"},
        )

    def by_form(self, hit):
        fields = dict(parse_qsl(hit.body.decode()))
        if (
            fields.get("csrf") != cookie(hit, "csrf")
            or hit.headers.get("origin") != self.url
            or "go" not in fields
        ):
            return Answer(status=403)
        if not (session := self.sign_in(fields)):
            return self.form(hit)
        return Answer(
            status=302, headers={"Location": "/welcome", "Set-Cookie": f"sid={session}; HttpOnly; Path=/"}
        )

    def by_json(self, hit):
        if not (session := self.sign_in(json.loads(hit.body))):
            return Answer.json({"error": "wrong"}, status=401)
        return Answer.json({"data": {"token": session}})

    def sign_in(self, fields):
        self.tries += 1
        if (fields.get("user"), fields.get("password")) != (USER, PASSWORD):
            return None
        self.given.append(secrets.token_hex(16))
        self.sessions = {self.given[-1]: self.lifetime}  # a new session ends the one before
        return self.given[-1]

    def sign_out(self, hit):
        self.sessions.clear()
        return self.turn_away

    def for_members(self, page):
        def route(hit):
            session = hit.headers.get("authorization", "").removeprefix("Bearer ") or cookie(hit, "sid")
            if self.sessions.get(session, 0) <= 0:
                return self.turn_away
            self.sessions[session] -= 1
            return page(hit) if callable(page) else page

        return route

    def login(self, more="", how=FORM, path="/login"):
        return f"{{url: '{self.url}{path}', {how}, {more}}}"

    def api_login(self, more=""):
        return self.login(f"token: data.token, {more}", FORM.replace("form:", "json:"), "/api/login")
