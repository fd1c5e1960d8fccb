"""A `login` with its templates filled in: what is sent, what is secret, and which hosts may have it."""

import hashlib
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from hotspider.config.login import Login
from hotspider.config.requests import literal_origin
from hotspider.config.source import Source
from hotspider.config.templates import TemplateContext, spellings
from hotspider.errors import Cause, SourceError
from hotspider.parsing.urls import host_of, is_own_host, web_url

_SOME_TIME = datetime(2000, 1, 1, tzinfo=UTC)


class Credentials:
    """Raises SourceError if a variable is not set."""

    def __init__(self, login: Login) -> None:
        self.login = login
        context = TemplateContext(now=_SOME_TIME)  # a time in the body must not make it seem a new password
        address = context.render_url(login.url).strip()
        if not (url := web_url(address)):
            raise SourceError(Cause.CONFIG, "The `url` of `login` does not give an http or https URL.")
        self.url = url
        shown, hidden = login.split_fields(context)
        self.secrets = spellings(*(value for _, value in hidden))
        """The password. The account's name is left out, since pages and their links are full of it."""
        self.secret_names = {name for name, _ in hidden}
        rest = login.model_dump_json(exclude={"form", "json_body"})
        digest = hashlib.sha256(json.dumps([url, rest, shown]).encode()).hexdigest()[:12]
        self.fingerprint = hashlib.pbkdf2_hmac("sha256", repr(hidden).encode(), digest.encode(), 50_000).hex()
        # Messages show it, so it has too little of the fingerprint to test guesses of the password against.
        self.name = f"{re.sub(r'[^a-z0-9.-]', '_', host_of(url))}-{digest}{self.fingerprint[:4]}"
        """Sources with the same `login` have the same, and share a session."""


class OwnHosts:
    """The hosts that a source's file names. No other is sent the password or the token."""

    def __init__(self, source: Source, credentials: Credentials) -> None:
        named = [credentials.url, *credentials.login.hosts, *_urls_of(source)]
        self._urls = [url for one in named if (url := web_url(one))]

    def __contains__(self, url: str) -> bool:
        return any(is_own_host(url, own) for own in self._urls)


def _urls_of(source: Source) -> Iterator[str]:
    for url in getattr(source, "start_urls", ()):
        bare = url.replace("://www.", "://", 1)
        yield from (bare, bare.replace("://", "://www.", 1))
    if (follow := getattr(source, "follow", None)) and (host := literal_origin(follow.url)):
        yield host
    if template := getattr(source, "url", None):
        unset = {name: "unset" for name, value in getattr(source, "params", {}).items() if value is None}
        yield source.template_context(params=unset).render_url(template, {"page": 1, "cursor": ""}).strip()
