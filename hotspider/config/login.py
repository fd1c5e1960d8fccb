"""`login`: how a list or a site signs in with the user's own account."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from pydantic import Field, model_validator

from hotspider.config.requests import RobotsException, UrlTemplate
from hotspider.config.selectors import Selector, compile_json, compile_selector
from hotspider.config.templates import Template, TemplateContext, check_names
from hotspider.config.values import ConfigModel, Mistake, OneOrMore, WebUrl, at_key
from hotspider.errors import SourceError
from hotspider.nested import strings_in

_NAMES_ACCOUNT = re.compile(r"user|name|mail|login|account|phone|mobile|acct|^(log|u?id|u)$", re.IGNORECASE)
_NAMES_PASSWORD = re.compile(r"pass|pw|secret|token|key|密码|密碼|^pin", re.IGNORECASE)

_Fields = list[tuple[str, str]]


class Login(ConfigModel):
    """Sign in with your own account. The session is kept between runs, and renewed when it ends."""

    url: UrlTemplate
    """The page with the form. With `json` or `token`, the address to POST to."""
    form: dict[str, Template] | None = Field(None, min_length=1)
    """What to type, by the name of each input. The form's hidden inputs are sent back too."""
    json_body: dict[str, Any] | None = Field(None, alias="json")
    """A JSON body to send in place of a form. Its strings are templates."""
    token: str | None = None
    """Where the JSON answer has a token, such as `data.access_token`."""
    headers: dict[str, Template] = {"Authorization": "Bearer {{ token }}"}
    """The headers that carry `token` in each later request."""
    signed_out: str | None = None
    """A selector that matches only when the session has ended. A 401 or a redirect to `url` always counts."""
    render: bool | None = None
    """Whether to fill in the form in the browser. Default: if the source is rendered or the form needs it."""
    hosts: OneOrMore[WebUrl] = []
    """Further hosts that may be sent the password and the token, such as `https://sso.example.org`."""
    robots: RobotsException | None = None
    """An exception to robots.txt for signing in, and for nothing else."""

    @property
    def has_page(self) -> bool:
        """Whether `url` shows a form, and is not only an address to POST to."""
        return self.form is not None and not self.token

    def values(self, context: TemplateContext) -> dict[str, Any]:
        """The form's fields, or the JSON body."""
        if self.form is None:
            return dict(context.render_json(self.json_body))
        return {name: context.render(text) for name, text in self.form.items()}

    def split_fields(self, context: TemplateContext) -> tuple[_Fields, _Fields]:
        """The names and values that may be shown, such as the account's name, and those that are secret."""
        fields = list(_leaves(self.values(context)))
        hidden = [(name, value) for name, value in fields if _is_secret(name, value, context.secrets)]
        return [field for field in fields if field not in hidden], hidden

    @property
    def passwords(self) -> list[str]:
        try:
            return [value for _, value in self.split_fields(TemplateContext())[1]]
        except SourceError:  # a variable is not set, which signing in reports
            return []

    def signed_out_selector(self, *, for_json: bool) -> Selector | None:
        """None if there is none, or it is written for the other kind of response."""
        with suppress(ValueError):
            if self.signed_out:
                return compile_selector(self.signed_out, "json" if for_json else "html")
        return None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.form is None) == (self.json_body is None):
            raise Mistake("expected either `form` or `json`, with the user name and the password")
        for key, value in {"url": self.url, "form": self.form, "json": self.json_body}.items():
            for text in strings_in(value):
                with at_key(key):
                    check_names(text)
        for name, text in self.headers.items():
            with at_key("headers", name):
                check_names(text, ["token"])
        if self.token:
            with at_key("token"):
                compile_json(self.token)
        elif "headers" in self.model_fields_set and self.headers != Login.model_fields["headers"].default:
            raise Mistake("these carry the `token`, which is missing", "headers")
        if self.signed_out and not self.signed_out_selector(for_json=True):
            with at_key("signed_out"):
                compile_selector(self.signed_out)
        if self.render and not self.has_page:
            raise Mistake("the browser fills in a `form`, and needs neither `json` nor `token`", "render")
        return self


def _is_secret(name: str, value: str, from_environment: tuple[str, ...]) -> bool:
    if _NAMES_PASSWORD.search(name):
        return True
    return not _NAMES_ACCOUNT.search(name) and any(secret in value for secret in from_environment)


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    else:  # YAML makes a number of a password such as 123456
        yield name, str(value)
