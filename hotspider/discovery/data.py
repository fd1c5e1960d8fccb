"""Finds the list in JSON, XML and CSV, and chooses the fields of its records."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import Any

from hotspider.discovery.details import Values, details_among
from hotspider.discovery.evidence import (
    FEWEST_ROWS,
    Examples,
    Proposal,
    heat_score,
    size_score,
    title_score,
    words,
)
from hotspider.parsing.markup import Element, text_of

_EACH = "[]"
_MOST_NODES = 50_000
_MOST_ARRAYS = 100
_MOST_VALUES = 300
_DEEPEST_FIELD = 4
_MARKUP_OR_ENTITY = re.compile(r"</\w+>|&(?:#\d+|#x\w+|amp|quot|lt|gt|nbsp);")
_ADVERTISEMENT = re.compile(r"(?:is )?(?:ad|promoted|sponsored)")

Path = tuple[str | int, ...]
Record = Mapping[Path, str]

_TITLE_NAMES = (
    (re.compile(r"title|headline|标题|標題"), 1.0),
    (re.compile(r"word\b|\b(?:query|topic|subject|question|term|hashtag|kw)\b|词|话题"), 0.9),
    (re.compile(r"name\b|名|\barticle\b"), 0.75),
    (re.compile(r"\b(?:text|desc|content|label|caption|tag|repo)\b"), 0.55),
)
_FOR_DISPLAY = re.compile(r"display|normali[sz]ed|\b(?:show|full)\b")
_SECONDARY = re.compile(r"\b(?:sub|short|alt|seo|share|raw|html|highlight|url|scheme|slug|type|id)|subtitle")
_OF_SOMETHING_ELSE = re.compile(
    r"\b(?:authors?|users?|username|nick\w*|owner|members?|submitter|creator|by|categor(?:y|ies)|channels?"
    r"|account|organization|company\w*|employer|brand|seller|images?|img|pics?|icons?|avatar|thumb\w*|cover|logo|photo|media|banner|flair)\b"
)
_FURNITURE_NAMES = re.compile(
    r"\b(?:nav\w*|menus?|footer|header|tabs?|sidebar|breadcrumbs?|config\w*|settings?|options|filters?|ads?"
    r"|locales?|languages?|i n|translations|messages|countries|cities|routes|experiments?|ab|emo\w+|links)\b"
)
_LIST_NAMES = re.compile(r"hot|trend|rank|popular|\b(?:top|most)|realtime")
_LINK_NAMES = re.compile(r"url|link|href|\buri\b|链接|网址")
_LINK = re.compile(r"(?:https?:/)?/\S+")
_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|svg|avif|ico|mp[34]|m3u8|css|js)\b", re.IGNORECASE)
_CLOSING_TAG = re.compile(r"</\w+>")


def propose_json(root: Any, examples: Examples) -> Iterator[Proposal]:
    for path, rows, weight in nlargest(
        _MOST_ARRAYS, _arrays(root), key=lambda each: each[2] * size_score(len(each[1]))
    ):
        records = [dict(islice(_values(row), _MOST_VALUES)) for row in examples.sample(rows)]
        for proposal in _propose(records, len(rows), path, examples, jmespath):
            keys = {"format": "json", "rows": jmespath(path), **proposal.keys}
            yield Proposal(keys, proposal.score * weight)


def propose_xml(root: Element, examples: Examples) -> Iterator[Proposal]:
    groups = defaultdict(list)
    for element in root.iterdescendants("*"):
        groups[_xml_name(element.getparent()), _xml_name(element)].append(element)
    for path, rows in nlargest(_MOST_ARRAYS, groups.items(), key=lambda group: len(group[1])):
        records = [dict(_xml_values(row)) for row in examples.sample(rows)]
        for proposal in _propose(records, len(rows), path, examples, _xpath):
            yield Proposal({"format": "xml", "rows": "//" + "/".join(path), **proposal.keys}, proposal.score)


def propose_csv(rows: list[dict[str, str]], examples: Examples) -> Iterator[Proposal]:
    records: list[Record] = [{(name,): text for name, text in row.items()} for row in examples.sample(rows)]
    for proposal in _propose(records, len(rows), (), examples, lambda path: str(path[0])):
        yield Proposal({"format": "csv", **proposal.keys}, proposal.score)


def markup_in(root: Any) -> list[tuple[str, str]]:
    """Some APIs answer with ready-made rows: the paths and texts of the HTML in a JSON object."""
    values = islice(_values(root), _MOST_VALUES) if isinstance(root, dict) else ()
    named = ((path, text) for path, text in values if all(isinstance(step, str) for step in path))
    return [
        (jmespath(path), text)
        for path, text in named
        if text.startswith("<") and text.count("<a ") >= FEWEST_ROWS
    ]


def next_link_in(root: Any) -> str | None:
    """The path of the next page's address in a JSON object."""
    values = islice(_values(root), _MOST_VALUES) if isinstance(root, dict) else ()
    for path, text in values:
        is_outside_rows = all(isinstance(step, str) for step in path)
        if is_outside_rows and "next" in named(path).split() and text.startswith(("http", "/", "?")):
            return jmespath(path)
    return None


def _propose(
    records: Sequence[Record], count: int, where: Path, examples: Examples, spell: Callable[[Path], str]
) -> Iterator[Proposal]:
    flags = Counter(path for record in records for path, text in record.items() if _is_flag(path, text))
    drop = [spell(path) for path, rows in flags.items() if rows < len(records) / 3]
    for choice in choose_fields(records, count, where, examples) if count >= FEWEST_ROWS else ():
        fields: dict[str, Any] = {name: spell(path) for name, path in choice.fields.items()}
        if any(_MARKUP_OR_ENTITY.search(record.get(choice.fields["title"], "")) for record in records):
            fields["title"] = {"select": fields["title"], "type": "html"}
        if "url" in fields and _are_escaped(choice.others[choice.fields["url"]]):
            fields["url"] = {"select": fields["url"], "type": "html"}
        own = (column for column in choice.others.items() if is_own(column[0]))
        details = details_among([Values(spell(path), named(path), texts) for path, texts in own])
        fields |= {name: pick for name, pick in details.items() if name not in fields}
        yield Proposal({"fields": fields, **({"drop": drop} if drop else {})}, choice.score)


def _are_escaped(links: list[str]) -> bool:
    text = "".join(links)
    return text.count("&") == text.count("&amp;") > 0


def _is_flag(path: Path, text: str) -> bool:
    """Advertisements are no part of a list. A pinned row is: it is often the first story."""
    return (
        text in ("True", "true", "1")
        and 0 < len(path) < 3
        and bool(_ADVERTISEMENT.fullmatch(words(str(path[-1]))))
    )


def _arrays(root: Any) -> Iterator[tuple[Path, list[Any], float]]:
    """Whatever could be rows, outermost first, and how likely something in that place is to be the list."""
    waiting: deque[tuple[Path, Any, float]] = deque([((), root, 1)])
    for _ in range(_MOST_NODES):
        if not waiting:
            return
        path, value, weight = waiting.popleft()
        children = list(value.items() if isinstance(value, dict) else enumerate(value))
        rows = [child for _, child in children]
        is_table = len(rows) >= FEWEST_ROWS and (isinstance(value, list) or _are_alike(rows))
        if isinstance(value, dict) and value.get("@type") == "BreadcrumbList":
            continue
        if is_table:
            yield path, rows, weight * (1 if isinstance(value, list) else 0.7)
        shared = _arrays_in(rows) if isinstance(value, list) or is_table else {}
        for key, parts in shared.items():
            if isinstance(value, list) and len(parts) > 1:  # a list in sections, or each row's tags
                joined = [row for part in parts for row in part]
                yield (*path, _EACH, key, _EACH), joined, weight * (0.85 if len(parts) < 8 else 0.4)
        is_detail = is_table and (len(rows) >= 8 and max(map(len, shared.values()), default=0) != 1)
        waiting += [
            ((*path, key), child, weight * (0.35 if is_detail else 1))
            for key, child in children[: 50 if is_detail else None]
            if isinstance(child, dict | list)
        ]


def _are_alike(rows: list[Any]) -> bool:
    """Whether an object's values are records by their ids."""
    if not all(isinstance(row, dict) for row in rows):
        return False
    return sum(len(row.keys() & rows[-1].keys()) > len(row) / 2 for row in rows) > 0.8 * len(rows)


def _arrays_in(rows: list[Any]) -> dict[str, list[list[Any]]]:
    found = defaultdict(list)
    for row in rows:
        for key, value in row.items() if isinstance(row, dict) else ():
            if isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict):
                found[key].append(value)
    return found


def _values(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    if not isinstance(value, dict | list):
        yield path, "" if value is None else str(value).strip()
    elif len(path) < _DEEPEST_FIELD:
        # A row may be an array of cells. Of any other array, only the first item can be a field.
        items = value.items() if isinstance(value, dict) else enumerate(value[: 1 if path else 20])
        for key, item in sorted(items, key=lambda pair: isinstance(pair[1], dict | list)):
            yield from _values(item, (*path, key))


def jmespath(path: Path) -> str:
    def spell(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        if step == _EACH:
            return step
        return f".{step}" if re.fullmatch(r"[^\W\d]\w*", step) else f".{json.dumps(step, ensure_ascii=False)}"

    return "".join(map(spell, path)).removeprefix(".") or "@"


def _xml_name(element: Element) -> str:
    return str(element.tag).lstrip("{").replace("}", ":")


def _xml_values(element: Element, path: Path = ()) -> Iterator[tuple[Path, str]]:
    yield from (((*path, f"@{name}"), value) for name, value in element.items() if "{" not in name)
    if not len(element):
        yield path, text_of(element)
    elif len(path) < _DEEPEST_FIELD:
        for child in reversed(element[:50]):  # so that the first of a name wins
            if isinstance(child.tag, str):
                yield from _xml_values(child, (*path, _xml_name(child)))


def _xpath(path: Path) -> str:
    return "/".join((".", *map(str, path)))


@dataclass(frozen=True)
class Choice:
    fields: dict[str, Path]
    score: float
    others: dict[Path, list[str]]
    """The texts of every column but the title."""


def choose_fields(records: Sequence[Record], count: int, where: Path, examples: Examples) -> list[Choice]:
    """For a sample of the `count` records at `where`: the likeliest title with its fields, and the next."""
    paths = dict.fromkeys(path for record in records for path in record)
    columns = {path: [record.get(path, "") for record in records] for path in paths}
    links = next((texts for path, texts in columns.items() if _url(path, texts) >= 1), [])
    readable = [path for path, texts in columns.items() if title_score(texts)]
    titles = {
        path: _title(path, columns[path], links, is_alone=len(readable) == 1 < len(columns))
        * examples.boost(columns[path])
        for path in readable
    }
    ranked = sorted(titles, key=lambda path: -titles[path])
    different = [path for path in ranked[1:] if columns[path][0] != columns[ranked[0]][0]]
    place = 1.6 * size_score(count) * _place(where)
    return [_choice(path, columns, place * titles[path], examples) for path in ranked[:1] + different[:1]]


def _choice(title: Path, columns: dict[Path, list[str]], score: float, examples: Examples) -> Choice:
    fields = {"title": title}
    others = {path: texts for path, texts in columns.items() if path != title}
    for field, judge, bonus in (("url", _url, 1.3), ("heat", _heat, 1.4)):
        scores = {path: judge(path, texts) for path, texts in others.items()}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is not None and scores[best] >= 1:
            fields[field] = best
            score *= bonus
    return Choice(fields | examples.columns_among(others), score, others)


def named(path: Path) -> str:
    return " ".join(words(step) for step in path if isinstance(step, str))


def is_own(path: Path) -> bool:
    return not _OF_SOMETHING_ELSE.search(named(path))


def _nearness(path: Path) -> float:
    """A value deep inside a record, or under `author`, is seldom about the record itself."""
    indexes = sum(isinstance(step, int) for step in path[1:])
    return 0.94 ** len(path) * 0.6**indexes * (1 if is_own(path) else 0.3)


def _title(path: Path, texts: list[str], links: list[str], *, is_alone: bool) -> float:
    own, near = named(path[-1:]), named(path[-2:])
    weight = max(
        next((weight for pattern, weight in _TITLE_NAMES if pattern.search(own)), 0.35),
        0.9 if "title" in near else 0,
        0.7 if is_alone else 0,  # whatever its key says, nothing else could be the title
    )
    is_marked = weight >= 0.7
    if _FOR_DISPLAY.search(own) and weight > 0.7:
        weight = max(weight, 0.9) * 1.05
    weight *= 0.7 if _SECONDARY.search(named(path)) else 1
    weight *= 0.7 if _CLOSING_TAG.search(texts[0]) else 1
    return float(weight * _nearness(path) * title_score(texts, links, is_marked=is_marked))


def _url(path: Path, texts: list[str]) -> float:
    links = {text for text in texts if _LINK.fullmatch(text) and not _FILE.search(text)}
    own = named(path[-1:])
    weight = 3 if own in ("url", "link", "href") else 2.6 if _LINK_NAMES.search(own) else 2
    return weight * _nearness(path) * (len(links) / len(texts)) ** 3


def _heat(path: Path, texts: list[str]) -> float:
    return heat_score(named(path[-2:]), texts) * _nearness(path) / 0.94


def _place(where: Path) -> float:
    if _FURNITURE_NAMES.search(named(where)) or _OF_SOMETHING_ELSE.search(named(where[-1:])):
        return 0.25
    return 1.15 if _LIST_NAMES.search(named(where)) else 1
