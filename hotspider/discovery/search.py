"""Works out a response's format, gathers proposals, and keeps the best that the real extraction confirms.

A page's proposals come from its markup and from the JSON in its scripts.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import islice
from typing import Any

from lxml import etree

from hotspider.discovery.confirming import Doubt, confirm, doubts_about
from hotspider.discovery.data import markup_in, next_link_in, propose_csv, propose_json, propose_xml
from hotspider.discovery.evidence import FEWEST_ROWS, Examples, Proposal
from hotspider.discovery.markup import propose_rows
from hotspider.discovery.pager import paging_by
from hotspider.errors import Cause, SourceError
from hotspider.items import Entry
from hotspider.messages import Reply
from hotspider.parsing.csv_text import parse_csv
from hotspider.parsing.decoding import collapse, decode, sniff
from hotspider.parsing.feeds import parse_feed
from hotspider.parsing.json_text import parse_json
from hotspider.parsing.markup import Element, local_name, parse_html, parse_xml

MAX_BYTES = 5 * 2**20
CONVINCING = 0.9
"""A page whose best list scores less may keep its real one elsewhere."""
_LEAST_IN_PAGE = 0.34
_LEAST_IN_DATA = 0.1
_FEED_SCORE = 2.0
_MOST_CHECKED = 8
_HTML = re.compile(r"<(?:!doctype html|html|head|body|div|table|ul|ol|li|script|a|p|h1)[\s>]", re.IGNORECASE)

_MOST_PIECES = 60
_SHORTEST_PIECE = 60
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_LITERAL = r"""(?=JSON\.parse\(|\{\s*["']?[\w$@-]+["']?\s*:|\[\s*[{"'])"""
_HANDED_OVER = re.compile(rf"""(?<![\w$.])([\w$][\w$.\[\]"']{{0,60}}+)\s*([=(])\s*{_LITERAL}""")
_RETURNED = re.compile(rf"\s*(window\.\w+)\s*=\s*\(function\b.*?\breturn\s*{_LITERAL}", re.DOTALL)
_IN_COMMENT = re.compile(r"\s*([\w-]{2,30}[:=])\s*(?=[{\[])")


@dataclass(frozen=True)
class FoundList:
    keys: dict[str, Any]
    """The config keys that say how to read the response."""
    entries: list[Entry]
    score: float
    heading: str = ""
    """What the page or feed calls itself."""
    doubts: tuple[Doubt, ...] = ()
    runners_up: tuple["FoundList", ...] = ()

    def reached_by(self, **keys: Any) -> "FoundList":
        """With the keys that say how to get the response, which hold for the runners-up too."""
        others = tuple(other.reached_by(**keys) for other in self.runners_up)
        return replace(self, keys={**keys, **self.keys}, runners_up=others)


def find_list(reply: Reply, examples: Examples, encoding: str | None = None) -> FoundList | None:
    """The response's main list. Raises SourceError if it is malformed, or too large to search."""
    if len(reply.body) > MAX_BYTES:
        raise SourceError(
            Cause.TOO_LARGE, f"A response over {MAX_BYTES >> 20} MB is not searched for a list."
        )
    text = decode(reply, encoding).lstrip("\ufeff \t\r\n")
    if text.count("\ufffd") > max(10, 0.3 * (len(text) - len(text.encode("ascii", "ignore")))):
        advice = "If it is a page, name its encoding, as in `--encoding gbk` (`encoding: gbk` in a file)."
        raise SourceError(Cause.UNREADABLE, "The response is garbled, or is not text.", advice)
    heading, proposals = _propose(text, examples)
    found: list[FoundList] = []
    for proposal in nlargest(_MOST_CHECKED, proposals, key=lambda proposal: proposal.score):
        keys, entries = confirm(proposal.keys, reply, encoding, examples.columns)
        enough = len(entries) >= (1 if keys.get("format") == "feed" else FEWEST_ROWS)
        is_new = not any(_share_titles(entries, other.entries) for other in found)
        if enough and is_new and examples.allow(entry.title for entry in entries):
            found.append(FoundList(keys, entries, proposal.score, heading))
    if not found:
        return None
    best, *others = found
    return replace(best, doubts=doubts_about(best, others, examples), runners_up=tuple(others[:4]))


def _share_titles(some: list[Entry], others: list[Entry]) -> bool:
    ours, theirs = {entry.title for entry in some}, {entry.title for entry in others}
    return len(ours & theirs) > 0.85 * len(ours | theirs)


def _propose(text: str, examples: Examples) -> tuple[str, list[Proposal]]:
    if sniff(text) in ("feed", "xml") or (text.startswith("<") and not _HTML.search(text)):
        with suppress(SourceError):
            root = parse_xml(text)
            if local_name(root).lower() in ("rss", "feed", "rdf"):
                return collapse(root.findtext(".//title") or ""), [Proposal({"format": "feed"}, _FEED_SCORE)]
            if local_name(root).lower() != "html":
                return "", _likely(propose_xml(root, examples), _LEAST_IN_DATA)
    elif not text.startswith("<"):
        is_page = _HTML.search(text)
        try:
            if isinstance(data := parse_json(text), dict | list):
                return "", _propose_for_json(data, text, examples)
        except SourceError:
            if text.startswith(("{", "[")) and not is_page:
                raise
        # Any text is a table of one column.
        if not is_page and (rows := _as_table(text)) and len(rows[0]) > 1:
            return "", _likely(propose_csv(rows, examples), _LEAST_IN_DATA)
    return _propose_for_page(text, examples)


def _as_table(text: str) -> list[dict[str, str]]:
    try:
        return parse_csv(text)
    except SourceError as error:
        raise SourceError(error.cause, f"The response is not HTML, XML or JSON. {error.message}") from None


def _propose_for_json(data: Any, text: str, examples: Examples) -> list[Proposal]:
    if isinstance(data, dict) and "jsonfeed.org" in str(data.get("version")) and parse_feed(text):
        return [Proposal({"format": "feed"}, _FEED_SCORE)]
    in_markup = [
        Proposal(
            {"format": "json", **found.keys, "rows": {"json": path, "css": found.keys["rows"]}}, found.score
        )
        for path, markup in markup_in(data)
        for found in _likely(propose_rows(parse_html(markup), examples), _LEAST_IN_PAGE)
    ]
    paging = paging_by(next_link_in(data))
    proposals = _likely(propose_json(data, examples), _LEAST_IN_DATA) + in_markup
    return [Proposal(proposal.keys | paging, proposal.score) for proposal in proposals]


def _propose_for_page(text: str, examples: Examples) -> tuple[str, list[Proposal]]:
    root = parse_html(text)
    heading = collapse(root.findtext("head/title") or "")
    in_scripts = [
        Proposal({"format": "json", "embedded": embedded, **proposal.keys}, proposal.score)
        for embedded, data in embedded_json(root, text)
        for proposal in propose_json(data, examples)
    ]
    in_markup = _likely(propose_rows(root, examples), _LEAST_IN_PAGE)
    # What a visitor sees counts for more than data that the page may never show.
    trust = 0.5 if any(proposal.score > 2 * _LEAST_IN_PAGE for proposal in in_markup) else 1
    in_scripts = [Proposal(proposal.keys, proposal.score * trust) for proposal in in_scripts]
    return heading, in_markup + _likely(in_scripts, _LEAST_IN_PAGE)


def _likely(proposals: Iterable[Proposal], least: float) -> list[Proposal]:
    return [proposal for proposal in proposals if proposal.score >= least]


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
            if len(text) > _SHORTEST_PIECE and sniff(text) == "json":
                yield _holder(element), text
            elif len(text) > _SHORTEST_PIECE and element.tag == "script":
                scripts.append(text)
            for name, value in element.items():
                if (
                    len(value) > 3 * _SHORTEST_PIECE
                    and sniff(value) == "json"
                    and _PLAIN_NAME.fullmatch(name)
                ):
                    yield f"{_by_id(element) or f'{element.tag}[{name}]'}::attr({name})", value
    for script in sorted(scripts, key=len, reverse=True):
        yield from islice(_literals(script, page), _MOST_PIECES // 6)


def _by_id(element: Element) -> str | None:
    return f"{element.tag}#{element.get('id')}" if _PLAIN_NAME.fullmatch(element.get("id", "")) else None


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
