"""The views that a page showed while it was scrolled and clicked, and their rows as one list.

Earlier views travel in comments at the end of the last. So whatever masks, archives or keeps a response
does the same for them, and each row is read among the elements that stood around it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from hotspider.config.lists import ListSource
from hotspider.messages import Reply
from hotspider.parsing.documents import Rows, find_rows
from hotspider.parsing.markup import is_element, text_of
from hotspider.parsing.urls import resolve

T = TypeVar("T")

_START, _END = b"<!--hotspider-view ", b"-->"
_DASHES, _PARTED_DASHES = b"--", "-\ue000-\ue000".encode()  # two dashes could end the comment
_NO_LINK = re.compile(r"#?$|javascript:")


class RowName(NamedTuple):
    """What a row is known by from one view to the next."""

    links: tuple[str, ...]
    text: str


def with_views(last: Reply, earlier: Iterable[Reply]) -> Reply:
    def comment(view: Reply) -> bytes:
        content = b"%b\n%b" % (view.url.encode(), view.body)
        return _START + re.sub(rb"--(?=!?>)", _PARTED_DASHES, content) + _END

    return replace(last, body=b"".join([last.body, *map(comment, earlier)]))


def rows_of_views(source: ListSource, reply: Reply) -> Rows:
    views = [find_rows(source, view) for view in _views_of(reply)]
    last = views[-1]
    if len(views) == 1:
        return last
    named = []
    for view in views:
        pairs = zip(view.nodes, view.ready or [{}] * len(view.nodes), strict=True)
        named.append(dict(zip(row_names(view.nodes), pairs, strict=True)))
        if view.document.language == "html":
            _keep_links(view, last.document.base_url)
    rows = _merge(named)
    return replace(last, nodes=[node for node, _ in rows], ready=[ready for _, ready in rows])


def _keep_links(view: Rows, other_base: str) -> None:
    """A click may have led to an address from which this view's links would lead elsewhere."""
    base = view.document.base_url
    for element in view.document.root.xpath("//*[@href or @src]") if base != other_base else ():
        link = element.get(name := "href" if "href" in element.attrib else "src")
        if (url := resolve(link, base)) and url != resolve(link, other_base):
            element.set(name, url)


def _views_of(reply: Reply) -> list[Reply]:
    """In the order in which they were shown."""
    if not reply.rendered:
        return [reply]
    last, *comments = reply.body.split(_START)
    parts = (one.removesuffix(_END).replace(_PARTED_DASHES, _DASHES).partition(b"\n") for one in comments)
    earlier = [replace(reply, url=url.decode(errors="replace"), body=body) for url, _, body in parts]
    return [*earlier, replace(reply, body=last)]


def row_names(rows: Sequence[Any]) -> list[RowName]:
    """Counts and times tick, so digits are left out where the links and words tell a row from the others."""
    exact = [_exact_name(row) for row in rows]
    loose = [RowName(name.links, re.sub(r"[\d.,]+", "", name.text)) for name in exact]
    counts = Counter(loose)
    return [one if one.links and counts[one] == 1 else name for name, one in zip(exact, loose, strict=True)]


def _exact_name(row: Any) -> RowName:
    if not is_element(row):
        return RowName((), repr(row))
    links = tuple(link for link in row.xpath("descendant-or-self::a/@href") if not _NO_LINK.match(link))
    text = text_of(row)
    return RowName(
        tuple(map(str, links)), text if text or links else repr([one.items() for one in row.iter()])
    )


def _merge(views: Iterable[dict[RowName, T]]) -> list[T]:
    """Each row once, as it was last seen, in the order in which a reader met them."""
    rows: dict[RowName, T] = {}
    order: list[RowName] = []
    before: list[RowName] = []
    for view in views:
        for name in _placeholders(before, view):
            order.remove(name)
            del rows[name]
        before = list(view)
        # Rows that close every view, such as those of a footer, stay last.
        pairs = zip(reversed(order), reversed(before), strict=False)
        end = len(order) - sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        order[end:end] = [name for name in view if name not in rows]
        rows |= view
    return [rows[name] for name in order]


def _placeholders(before: list[RowName], view: dict[RowName, T]) -> list[RowName]:
    """Rows such as "Loading…", which stood after those that are still there and have been replaced."""
    gone = list(takewhile(lambda name: name not in view, reversed(before)))
    stayed = sum(name in view for name in before)
    linked = any(name.links for name in before if name in view)
    return (
        [name for name in gone if not name.links] if len(gone) < stayed or (linked and len(gone) == 1) else []
    )
