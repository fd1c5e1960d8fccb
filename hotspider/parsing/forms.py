"""The pages of a sign-in: their forms, filled in as a person would send them, and what they ask for."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from parsel import Selector
from w3lib.html import get_meta_refresh

from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.parsing.decoding import decode_page
from hotspider.parsing.markup import parse_html, text_of
from hotspider.parsing.urls import resolve

FORM_TYPE = "application/x-www-form-urlencoded"

_BUTTONS = "input[type=submit], input[type=image], button:not([type]), button[type=submit]"
_TYPED = ":not([type=hidden]):not([type=submit]):not([type=image]):not([type=button])"
_PASSWORDS = "input[type=password]:not([hidden]):not([aria-hidden=true]):not([tabindex='-1'])"
_GOES_IN = re.compile(r"(log|sign)[-_ ]?[io]n|next|continue|登\s*[录錄入陆]|下一步|继续|繼續", re.IGNORECASE)
_GOES_ELSEWHERE = re.compile(
    r"search|cancel|back\b|forgot|reset|register|sign[-_ ]?up|create|language|show|with (?!password)|passkey"
    r"|搜[索尋]|取消|返回|忘[记記]|注册|註冊|验证码",
    re.IGNORECASE,
)
_CHALLENGE = re.compile(
    r"captcha|turnstile|one-time-code|(\b|_)(t?otp|2fa|mfa)(\b|_)|(veri\w*|sec|sms|check)[-_]?code|验证码|驗證碼",
    re.IGNORECASE,
)
_BLAMES_PASSWORD = re.compile(
    r"(wrong|incorrect|invalid|bad|correct)\b.{0,30}(password|credentials)|password.{0,30}(wrong|incorrect|invalid)"
    r"|密[码碼].{0,4}(错误|錯誤|不正[确確]|有[误誤])",
    re.IGNORECASE,
)
_BLAMES_FORM = re.compile(
    r"csrf|forgery|cookies are (blocked|disabled)|(page|form) (has )?expired", re.IGNORECASE
)
_HANDED_OVER = {"SAMLRequest", "SAMLResponse", "id_token", "wresult"}
_LONGEST_WAITING_TEXT = 300


class NoForm(SourceError):
    """The page has no form that can be sent without running its scripts."""


@dataclass(frozen=True)
class Submission:
    url: str
    method: str
    body: bytes
    names: frozenset[str] = frozenset()
    """Those of the file's values that it carries."""


def best_button(buttons: Sequence[tuple[str, bool]]) -> int:
    """Each is given by its words, and by whether it follows the inputs. The first is often Search."""
    scores = [
        (not _GOES_ELSEWHERE.search(words), bool(_GOES_IN.search(words)), follows)
        for words, follows in buttons
    ]
    return scores.index(max(scores))


class FormPage:
    def __init__(self, reply: Reply, encoding: str | None = None) -> None:
        self.reply = reply
        self._html, self._charset = decode_page(reply, encoding)
        self._text = text_of(parse_html(self._html))  # it refuses what is too costly, as parsel would not
        self._page = Selector(self._html, type="html", base_url=reply.url)
        self._forms: list[Any] = list(self._page.css("form"))

    @property
    def has_scripts(self) -> bool:
        return bool(self._page.css("script, [onsubmit], [onclick], [onload], [href^='javascript:']"))

    @property
    def is_nearly_blank(self) -> bool:
        """As a page that says "One moment" is."""
        return len(self._text) < _LONGEST_WAITING_TEXT and not self._page.css(f"input{_TYPED}")

    @property
    def blames_password(self) -> bool:
        return bool(_BLAMES_PASSWORD.search(self._text))

    @property
    def blames_form(self) -> bool:
        return bool(_BLAMES_FORM.search(self._text))

    def asks_for(self, names: Collection[str]) -> bool:
        return any(_names(form).intersection(names) for form in self._forms)

    def asks_for_password(self, names: Collection[str]) -> bool:
        return not set(self._page.css("input[type=password]::attr(name)").getall()).isdisjoint(names)

    def has_challenge(self, names: Collection[str]) -> bool:
        """Whether it wants a CAPTCHA or a one-time code, beside the inputs with these names."""
        inputs = (one.attrib for one in self._page.css(f"form input{_TYPED}"))
        words = (" ".join(one.values()) for one in inputs if one.get("name") not in names)
        return bool(self._page.css("form [data-sitekey]")) or any(map(_CHALLENGE.search, words))

    def onward(self) -> Submission | None:
        """Where "One moment" leads: by a refresh, or by a form that sends itself, as in SAML."""
        if not self.is_nearly_blank or self.blames_password:
            return None
        target = resolve(get_meta_refresh(self._html, self.reply.url)[1] or self.reply.url, self.reply.url)
        if target and target != self.reply.url:
            return Submission(target, "GET", b"")
        if len(self._forms) != 1:
            return None
        (form,) = self._forms
        on_load = " ".join(self._page.css("script::text, [onload]::attr(onload)").getall())
        names = form.css("input::attr(name)").getall()
        is_sent = re.search(r"\.submit\b", on_load) or _HANDED_OVER.intersection(names)
        is_way_out = re.search(r"(log|sign)[-_]?o(ut|ff)", form.attrib.get("action", ""), re.IGNORECASE)
        return self._submission(form, {}, False) if is_sent and not is_way_out else None

    def fill(self, values: Mapping[str, str], unsent: Collection[str], secret: Collection[str]) -> Submission:
        """Of the forms with the most of these inputs, the one with the fewest others: not that to sign up.

        A form that does not ask for the password is a first step, and is given only what it asks for.
        """
        forms = (form for form in self._forms if _names(form).intersection(unsent))
        form = max(forms, key=lambda one: (len(_names(one) & values.keys()), -len(_names(one))), default=None)
        if form is None:
            raise self._lacks(" or ".join(unsent))
        names, passwords = _names(form), form.css(_PASSWORDS)
        is_last = bool(passwords) or names.issuperset(unsent) or bool(names.intersection(secret))
        if passwords and not set(form.css("input::attr(name)").getall()).intersection(secret or values):
            raise self._lacks(" or ".join(secret or unsent))
        if is_last and form.root.method != "POST":
            advice = "Give the request that the script makes as `json`, or let the browser sign in."
            raise NoForm(
                Cause.LOGIN, f"The form on {self.reply.url} is not sent by POST, but by a script.", advice
            )
        given = {
            name: value for name, value in values.items() if name in names or (is_last and name in unsent)
        }
        return self._submission(form, given, _button(form, names & given.keys()))

    def _lacks(self, wanted: str) -> NoForm:
        advice = "If a script makes the form, it needs the browser."
        if found := sorted({name for one in self._forms for name in _names(one)}):
            advice = f"Its inputs are {', '.join(found[:20])}: use those names under `form`."
        return NoForm(Cause.LOGIN, f"{self.reply.url} has no form with {wanted}.", advice)

    def _submission(self, form: Any, values: Mapping[str, str], button: Any) -> Submission:
        from form2request import form2request

        data = dict(values)
        if button and button.attrib.get("type") == "image" and (name := button.attrib.get("name")):
            data |= {f"{name}.x": "1", f"{name}.y": "1"}
        filled = form2request(form, data, click=button, method="POST", enctype=FORM_TYPE)
        pairs = parse_qsl(filled.body.decode(), keep_blank_values=True)
        encoded = urlencode(pairs, encoding=self._charset, errors="xmlcharrefreplace")
        if not (url := resolve(filled.url, self.reply.url)):
            raise NoForm(Cause.LOGIN, "A script sends the form.", "That needs the browser.")
        if form.root.method == "POST":
            return Submission(url, "POST", encoded.encode(), frozenset(values))
        return Submission(f"{re.split('[?#]', url)[0]}?{encoded}", "GET", b"", frozenset(values))


def _button(form: Any, filled: Collection[str]) -> Any:
    """False if the form has none."""
    described = []
    for button in (buttons := form.css(_BUTTONS)):
        labels = (button.attrib.get(key, "") for key in ("value", "name", "id", "alt", "title", "aria-label"))
        later = button.xpath("following::input/@name").getall()
        described.append((" ".join([button.xpath("string()").get(), *labels]), set(later).isdisjoint(filled)))
    return buttons[best_button(described)] if buttons else False


def _names(form: Any) -> set[str]:
    return set(form.css(f"input{_TYPED}::attr(name), select::attr(name)").getall())
