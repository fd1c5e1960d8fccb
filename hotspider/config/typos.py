"""Typos that are valid YAML, and would do the wrong thing without a word."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from hotspider.config.values import KeyPath, split_at_commas

_PLAIN = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **{ord(odd): ord(plain) for odd, plain in zip("\u3000\xa0。“”‘’【】", "  .\"\"''[]", strict=True)},
}
_ODD = f"[{''.join(map(chr, _PLAIN))}]"
_IN_CURLY_QUOTES = re.compile("[“”‘’]([^“”‘’]*)[“”‘’]")
_QUOTED = re.compile(rf"""('[^']*'|"[^"]*")|{_IN_CURLY_QUOTES.pattern}|{_ODD}""")
_AMONG_ASCII = re.compile(rf"(?<![^\x00-\x7f]){_ODD}+(?![^\x00-\x7f])")
_BEFORE_PARAMETER = re.compile(r"[？＆](?=[A-Za-z_]\w*[=＝])|(?<=[A-Za-z_])＝", re.ASCII)
_FOR_REGEX_SYNTAX = re.compile(r"[.\])dws][*+]？|\(？|\(\?：|。[*+]|\\[dws][＋＊]|[\]\w]｛\d")

_URLS = {"url", "start_urls", "warm_up", "sitemaps"}
_URL_REGEXES = {"allow", "deny", "capture"}
_SELECTORS = {
    "rows",
    "embedded",
    "keep",
    "drop",
    "next",
    "select",
    "css",
    "xpath",
    "json",
    "wait_for",
    "click",
}
_SELECTORS_UNDER = {"changes": ("within", "ignore"), "download": ("links",), "login": ("signed_out",)}
_FREE_TEXT = {"match", "json", "form", "query", "headers", "params"}
_NAMES = {"tags", "sources", "ignore_params", "required", "mime_types"}
_BUILT_IN = {"list": ("url", "heat", "published", "id"), "site": ("title",), "page": ("title",)}


Typo = tuple[KeyPath, str]


def mend_typos(keys: dict[str, Any]) -> list[Typo]:
    """Where the meaning is plain, change `keys` to it. Returns the typos where it is not."""
    typos = list(_capitals(keys))
    for holder, path in list(_texts(keys, ())):
        names = [step for step in path if isinstance(step, str)]
        if names[0] in _FREE_TEXT or (names[0] == "boards" and names[-1] != "tags"):
            continue
        typed = holder[path[-1]]
        mend = _mender(names, is_csv=keys.get("format") == "csv" and names[0] != "follow")
        meant = [mend(item) for item in (_items(typed, names) if path[-1] == names[-1] else [typed])]
        holder[path[-1]] = meant if len(meant) > 1 else meant[0]
        if mend is _url and (odd := _AMONG_ASCII.search(" ".join(meant))):
            typos.append((path, f"`{odd[0]}` is full-width. Type the plain one, or percent-encode this one."))
        elif mend is str and (message := _doubt(typed, names[-1])):
            typos.append((path, message))
    return typos


def _texts(value: Any, path: KeyPath) -> Iterator[tuple[Any, KeyPath]]:
    """Each text's mapping or list, and its path."""
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _texts(item, (*path, step))
        elif isinstance(item, str):
            yield value, (*path, step)


def _capitals(keys: dict[str, Any]) -> Iterator[Typo]:
    for path, holder in (((), keys), (("follow",), keys.get("follow"))):
        fields = holder.get("fields") if isinstance(holder, dict) else None
        for name in fields if isinstance(fields, dict) else ():
            meant = name.translate(_PLAIN).lower()
            if meant in _BUILT_IN.get(str(keys.get("kind", "list")), ()) and meant not in (fields or ()):
                message = f"this is not the field `{meant}`, so it goes under `extra`. Write `{meant}`."
                yield (*path, "fields", name), message


def _items(text: str, names: list[str]) -> list[str]:
    """What was meant as several values, where one value cannot hold such a comma."""
    if "fields" in names:
        return [text]
    if names[-1] in _NAMES:
        return split_at_commas(text) or [text]
    if names in (["allow"], ["deny"]):
        return re.split(r", +(?![^{]*})|，", text)
    return re.split(r"(?:[,，]\s+|，|\s+)(?=https?://)", text) if names[-1] in _URLS - {"url"} else [text]


def _mender(names: list[str], *, is_csv: bool) -> Callable[[str], str]:
    parent, key = ["", *names][-2:]
    if parent == "fields" or key in _SELECTORS or key in _SELECTORS_UNDER.get(parent, ()):
        return str if is_csv else _selector  # a column may be called anything
    return (
        _url if key in _URLS else _url_regex if key in _URL_REGEXES else _unquoted if key in _NAMES else str
    )


def _unquoted(text: str) -> str:
    return found[1] if (found := _IN_CURLY_QUOTES.fullmatch(text)) else text


def _selector(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return found[1] or (found[0].translate(_PLAIN) if found[2] is None else f'"{found[2]}"')

    return _QUOTED.sub(plain, text)


def _url(text: str) -> str:
    url = re.sub(r"(?<=[!-~])[。，；\u3000\xa0]+$", "", _unquoted(text))
    url = re.sub("^https?：|(?<=[a-z0-9])：(?=\\d+(?:/|$))", lambda found: found[0].translate(_PLAIN), url)
    return _BEFORE_PARAMETER.sub(lambda found: found[0].translate(_PLAIN), url)


def _url_regex(text: str) -> str:
    """A `？` is the one before a query, unless it follows what it can only make lazy."""

    def plain(found: re.Match[str]) -> str:
        is_syntax = found.string[: found.start()].endswith(("\\", "*", "+", "(", ")", "]"))
        return found[0].translate(_PLAIN).replace("?", "?" if is_syntax else "\\?")

    return _AMONG_ASCII.sub(plain, _unquoted(text.strip("\u3000\xa0")))


def _doubt(text: str, key: str) -> str | None:
    """A text's own punctuation may well be full-width, so these are only pointed out."""
    if key not in ("regex", "ignore_text", "keywords"):
        return None
    if key != "keywords" and (odd := _FOR_REGEX_SYNTAX.search(text)):
        return f"`{odd[0]}` has a full-width character, which a regex takes literally. Type the plain one."
    if (found := _IN_CURLY_QUOTES.fullmatch(text)) and not found[1].startswith("("):
        return "the quotes are curly, so they are looked for too. Use straight ones: ' or \"."
    if key == "keywords" and re.search("[,，、]", text):
        return "this is one keyword. Several go in brackets, with plain commas: [a, b]."
    return None
