"""Recognises the credentials that people type into queries, to keep them out of logs and history."""

import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus

_NAME = r"[\w-]{0,30}?(?:key|token|secret|passw(?:or)?d|signature|appid)"
_IN_URL = re.compile(rf"[?&]{_NAME}=([^&#]+)|://[^/:@]*:([^/]+)@", re.IGNORECASE)
_SHORTEST = 4


def secrets_in_url(url: str) -> tuple[str, ...]:
    found = (parameter or password for parameter, password in _IN_URL.findall(url))
    return tuple(value for value in found if len(value) >= _SHORTEST)


def secrets_in_keys(keys: Mapping[str, str]) -> tuple[str, ...]:
    """In each spelling that a request can give them."""
    values = [value for name, value in keys.items() if re.fullmatch(_NAME, name, re.IGNORECASE)]
    spellings = (spelt for value in values for spelt in (value, quote(value, safe=""), quote_plus(value)))
    return tuple(dict.fromkeys(value for value in spellings if len(value) >= _SHORTEST))


def holds_secret(statement: str) -> bool:
    return bool(_IN_URL.search(statement) or re.search(rf"\w{_NAME}\s*=\s*['\"]", statement, re.IGNORECASE))
