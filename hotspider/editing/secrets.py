"""Swaps a file's secrets for stand-ins before it is shown, and back again when it is saved."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import yaml

from hotspider.config.writing import comments
from hotspider.config.yaml_text import load_yaml
from hotspider.editing.refusals import EditRefused, Forbidden

Span = tuple[int, int]

SECRET_KEYS = ("notify", "login", "proxy")

_MAY_NAME_PAGES = ("title", "note", "match", "message")
_STAND_IN = re.compile(r"[a-z0-9]+://hidden-[0-9a-f]{6}")
_ADDRESS = re.compile(r"\b([A-Za-z0-9]{1,30})://.*")
_MAY_HOLD_SECRETS = re.compile(rf"\bwatch\b|(?:{'|'.join(SECRET_KEYS)})['\"]?\s*[:：]")


def hidden(text: str) -> str | None:
    """None if the text may hold secrets, and is too broken to say where they are."""
    try:
        secrets = _secrets(text)
    except (yaml.YAMLError, RecursionError):
        return None if _MAY_HOLD_SECRETS.search(text) else text
    return _replaced(text, {span: _stand_in(value) for span, value in secrets.items()})


def restored(text: str, original: str) -> str:
    """`text` with the secrets of `original` for their stand-ins. None may land where it would be shown."""
    if not _STAND_IN.search(text):
        return text
    spellings = {}
    with suppress(yaml.YAMLError, RecursionError):
        for (start, end), value in _secrets(original).items():
            spellings[_stand_in(value)] = (original[start:end], json.dumps(value, ensure_ascii=False))
    for unknown in set(_STAND_IN.findall(text)).difference(spellings):
        raise EditRefused("`{channel}` is not in this file. Paste the real address.", channel=unknown)
    # One that was quoted meanwhile may now stand in brackets, where the secret needs its quotes too.
    parts = {
        span: spellings[value][text[span[0]] in "'\""]
        for span, value in _secrets(text).items()
        if value in spellings
    }
    whole = _replaced(text, parts)
    if _STAND_IN.search(whole) or _public_part(whole) != _public_part(text):
        raise Forbidden("A hidden address can only be kept where it is, or removed.")
    return whole


def _public_part(text: str) -> tuple[dict[str, Any], str]:
    """What the pages would show of its keys, and of the text itself."""
    keys = {key: value for key, value in load_yaml(text)[0].items() if key not in SECRET_KEYS}
    return keys, _STAND_IN.sub("", hidden(text) or "")


def _replaced(text: str, parts: dict[Span, str]) -> str:
    pieces, done = [], 0
    for start, end in sorted(parts):
        pieces += [text[done:start], parts[start, end]]
        done = end
    return "".join(pieces) + text[done:]


def _stand_in(secret: str) -> str:
    """Its hash is too short to confirm a guess at a password."""
    scheme = _ADDRESS.match(secret)
    digest = blake2b(secret.encode(errors="replace"), digest_size=3).hexdigest()
    return f"{scheme[1].lower() if scheme else 'secret'}://hidden-{digest}"


def _secrets(text: str) -> dict[Span, str]:
    """The values of the secret keys. In a watch, also addresses in comments and under a misspelt key."""
    root = yaml.compose(text, yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):
        raise yaml.YAMLError
    is_watch = any(key.value in ("notify", "match") or value.value == "watch" for key, value in root.value)
    secrets = {
        _span(text, scalar): scalar.value
        for key, value in root.value
        for scalar in _scalars(value, set())
        if (key.value in SECRET_KEYS and scalar.value not in ("", "null", "false"))
        or (is_watch and key.value not in _MAY_NAME_PAGES and _ADDRESS.match(scalar.value))
    }
    for start, end in comments(text):
        is_suspect = is_watch or _MAY_HOLD_SECRETS.search(text, start, end)
        if is_suspect and (address := _ADDRESS.search(text, start, end)):
            secrets[address.span()] = address[0]
    return secrets


def _scalars(node: Any, seen: set[int]) -> Iterator[Any]:
    if id(node) in seen:  # an alias
        return
    seen.add(id(node))
    if isinstance(node, yaml.ScalarNode):
        yield node
        return
    for item in node.value:
        for inner in item if isinstance(item, tuple) else [item]:
            # A key is no secret, unless a colon and a space have split an address in two.
            if not (isinstance(item, tuple) and inner is item[0] and "://" not in str(inner.value)):
                yield from _scalars(inner, seen)


def _span(text: str, scalar: Any) -> Span:
    start, end = scalar.start_mark.index, scalar.end_mark.index
    anchor = re.compile(r"&\S+\s+").match(text, start, end)
    return anchor.end() if anchor else start, start + len(text[start:end].rstrip())
