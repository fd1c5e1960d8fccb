"""Finds the JSON that a page carries for its own scripts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from lxml import etree

from hotspider.errors import SourceError
from hotspider.parsing.json_text import parse_json
from hotspider.parsing.markup import Element

_MOST_PIECES = 60
_SHORTEST = 60
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*\{)')
_LITERAL = r"""(?=JSON\.parse\(|\{\s*["']?[\w$@-]+["']?\s*:|\[\s*[{"'])"""
_HANDED_OVER = re.compile(rf"""(?<![\w$.])([\w$][\w$.\[\]"']{{0,60}}+)\s*([=(])\s*{_LITERAL}""")
_RETURNED = re.compile(rf"\s*(window\.\w+)\s*=\s*\(function\b.*?\breturn\s*{_LITERAL}", re.DOTALL)
_IN_COMMENT = re.compile(r"\s*([\w-]{2,30}[:=])\s*(?=[{\[])")


def embedded_json(root: Element, page: str) -> Iterator[tuple[Any, Any]]:
    """Each piece of JSON: a value of `embedded` that finds it, and its data."""
    for embedded, text in islice(_pieces(root, page), _MOST_PIECES):
        with suppress(SourceError):
            if isinstance(data := parse_json(text, embedded=True), dict | list):
                yield embedded, data


def _pieces(root: Element, page: str) -> Iterator[tuple[Any, str]]:
    scripts = []
    for element in root.iter():
        text = element.text or ""
        if element.tag is etree.Comment:
            if label := _IN_COMMENT.match(text):
                yield {"regex": rf"<!--\s*{label[1]}"}, text[label.end() :]
        elif isinstance(element.tag, str):
            if len(text) > _SHORTEST and _STARTS_AS_JSON.match(text):
                yield _holder(element), text
            elif len(text) > _SHORTEST and element.tag == "script":
                scripts.append(text)
            for name, value in element.items():
                if len(value) > 3 * _SHORTEST and _STARTS_AS_JSON.match(value) and _NAME.fullmatch(name):
                    yield f"{_by_id(element) or f'{element.tag}[{name}]'}::attr({name})", value
    for script in sorted(scripts, key=len, reverse=True):
        yield from islice(_literals(script, page), _MOST_PIECES // 6)


def _by_id(element: Element) -> str | None:
    return f"{element.tag}#{element.get('id')}" if _NAME.fullmatch(element.get("id", "")) else None


def _holder(element: Element) -> str:
    """A selector for an element whose text is JSON: its id, else a key that no earlier one has."""
    earlier = "".join(
        each.text or "" for each in element.xpath("preceding::*[name() = $tag]", tag=element.tag)
    )
    keys = (key[1] for key in re.finditer(r'"(\w+)"\s*:', element.text[:5000]))
    own_key = next((key for key in keys if key not in earlier), "")
    return _by_id(element) or f'{element.tag}:contains("{own_key}")'


def _literals(script: str, page: str) -> Iterator[tuple[Any, str]]:
    if returned := _RETURNED.match(script):
        yield {"regex": rf"{re.escape(returned[1])}\s*=.*?\breturn"}, script[returned.end() :]
    for found in _HANDED_OVER.finditer(script):
        if found[1] == "JSON.parse":
            continue
        regex, rest = rf"\b{re.escape(found[1])}\s*{re.escape(found[2])}", script[found.end() :]
        if len(re.findall(regex, page)) > 1:  # such as `var state = null` further up
            regex += r"\s*(?=JSON|[{\[]\s*[^]}\s])"
        yield {"regex": regex}, rest
