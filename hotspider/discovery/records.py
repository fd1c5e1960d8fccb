"""Chooses the fields of records with named values: JSON objects, XML elements and CSV rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hotspider.discovery.evidence import Examples, heat_score, size_score, title_score, words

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
_FURNITURE = re.compile(
    r"\b(?:nav\w*|menus?|footer|header|tabs?|sidebar|breadcrumbs?|config\w*|settings?|options|filters?|ads?"
    r"|locales?|languages?|i n|translations|messages|countries|cities|routes|experiments?|ab|emo\w+|links)\b"
)
_LIST_NAMES = re.compile(r"hot|trend|rank|popular|\b(?:top|most)|realtime")
_LINK_NAMES = re.compile(r"url|link|href|\buri\b|链接|网址")
_LINK = re.compile(r"(?:https?:/)?/\S+")
_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|svg|avif|ico|mp[34]|m3u8|css|js)\b", re.IGNORECASE)
_MARKUP = re.compile(r"</\w+>")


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
    weight *= 0.7 if _MARKUP.search(texts[0]) else 1
    return float(weight * _nearness(path) * title_score(texts, links, is_marked=is_marked))


def _url(path: Path, texts: list[str]) -> float:
    links = {text for text in texts if _LINK.fullmatch(text) and not _FILE.search(text)}
    own = named(path[-1:])
    weight = 3 if own in ("url", "link", "href") else 2.6 if _LINK_NAMES.search(own) else 2
    return weight * _nearness(path) * (len(links) / len(texts)) ** 3


def _heat(path: Path, texts: list[str]) -> float:
    return heat_score(named(path[-2:]), texts) * _nearness(path) / 0.94


def _place(where: Path) -> float:
    if _FURNITURE.search(named(where)) or _OF_SOMETHING_ELSE.search(named(where[-1:])):
        return 0.25
    return 1.15 if _LIST_NAMES.search(named(where)) else 1
