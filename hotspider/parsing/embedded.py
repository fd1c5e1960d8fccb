"""JSON inside a page: the blocks that `embedded` finds, and which of them the source means."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from hotspider.config.fields import Pick, Selection
from hotspider.config.selectors import compile_regex
from hotspider.errors import Cause, SourceError
from hotspider.parsing.fields import as_text, regex_matches, select
from hotspider.parsing.json_text import parse_json
from hotspider.parsing.markup import parse_html

MAX_REGEX_MATCHES = 20
"""In one text. Each may be read to the end of the page."""

_OPENS_CDATA = re.compile(r"\A[\s/*]*<!\[CDATA\[")


def embedded_json(page: str, picks: Sequence[Pick], wanted: Sequence[Sequence[Selection]]) -> Any:
    """The first block that has most of what is `wanted`, each of which is a selector and its fallbacks."""
    blocks = _blocks(page, picks)
    things = [thing for block in blocks for thing in _linked_data(block)]
    if not wanted:  # the blocks may be the rows, as when each product on a page has its own
        is_one_kind = len(blocks) == len(things) > 1 and len({str(one["@type"]) for one in things}) == 1
        return things if is_one_kind else blocks[0]

    def fit(block: Any) -> tuple[bool, int]:
        score = sum(max((_score(one, block) for one in choices), default=0) for choices in wanted)
        # A page's trail has `itemListElement` and `name`, just as its ranking has.
        is_trail = isinstance(block, dict) and "BreadcrumbList" in str(block.get("@type"))
        return score > 0 and not is_trail, score

    return max([*blocks, *things, *([things] if things else [])], key=fit)


def _blocks(page: str, picks: Sequence[Pick]) -> list[Any]:
    """Of the first pick that finds any. One that is broken does not spoil the others."""
    failure = SourceError(
        Cause.UNREADABLE, f"`embedded` ({' or '.join(map(str, picks))}) found nothing in the page."
    )
    root = parse_html(page) if any(pick.steps("html") for pick in picks) else None
    for pick in picks:
        blocks = []
        for found in select(pick, root, "html", in_row=False) if pick.steps("html") else [page]:
            for text in filter(None, _cut(as_text(found), pick.regex)):
                try:
                    blocks.append(parse_json(_OPENS_CDATA.sub("", text, count=1), embedded=True))
                except SourceError as error:
                    failure = error
        if blocks:
            return blocks
    raise failure


def _cut(text: str, regex: str | None) -> Iterator[str]:
    if not regex:
        yield text
        return
    for match in islice(regex_matches(regex, text), MAX_REGEX_MATCHES):
        # Without a group, it matches what comes before the JSON.
        yield match[match.lastindex or 0] if compile_regex(regex).groups else text[match.end() :]


def _linked_data(block: Any) -> Iterator[dict[str, Any]]:
    """The things of a JSON-LD block, which stand alone, in an array, in `@graph` or as a page's subject."""
    for thing in block if isinstance(block, list) else [block]:
        if isinstance(thing, dict):
            if "@type" in thing:
                yield thing
            for holder in ("@graph", "mainEntity"):
                yield from _linked_data(thing[holder]) if holder in thing else ()


def _score(selection: Selection, block: Any) -> int:
    """An empty list says less than a full one, and more than none."""
    try:
        found = select(selection, block, "json", in_row=False) if selection.steps("json") else []
    except SourceError:  # a function of JMESPath, on a block of another shape
        return 0
    return max((1 if one in ([], {}, "") else 2 for one in found if one is not None), default=0)
