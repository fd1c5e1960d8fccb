"""Chooses the fields of records with named values: JSON objects, XML elements and CSV rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hotspider.discovery.evidence import Examples, heat_score, size_score, title_score, words

Path = tuple[str | int, ...]
Record = Mapping[Path, str]

_TITLE_NAMES = (
    (re.compile(r"title|headline|标题|標題"), 1.0),
    (re.compile(r"word\b|\b(?:query|topic|subject|question|term|hashtag)\b|词|话题"), 0.9),
    (re.compile(r"name\b|名|\barticle\b"), 0.75),
    (re.compile(r"\b(?:text|desc|content|label|caption|tag|repo)\b"), 0.55),
)
_FOR_DISPLAY = re.compile(r"display|normali[sz]ed|\b(?:show|full)\b")
_SECONDARY = re.compile(r"\b(?:sub|short|alt|seo|share|raw|html|highlight|url|scheme|slug|type|id)|subtitle")
_OF_SOMETHING_ELSE = re.compile(
    r"\b(?:authors?|users?|username|nick\w*|owner|members?|submitter|creator|by|categor(?:y|ies)|channels?"
    r"|account|organization|images?|img|pics?|icons?|avatar|thumb\w*|cover|logo|photo|media|banner|flair)\b"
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


def choose_fields(records: Sequence[Record], count: int, where: Path, examples: Examples) -> Choice | None:
    """The title, url and heat of a sample of the `count` records at `where`, if they have a title."""
    paths = dict.fromkeys(path for record in records for path in record)
    columns = {path: [record.get(path, "") for record in records] for path in paths}
    titles = {path: _title(path, texts) * examples.boost(texts) for path, texts in columns.items()}
    title = max(titles, key=titles.__getitem__, default=None)
    if title is None or not titles[title]:
        return None
    fields = {"title": title}
    score = 1.6 * titles[title] * size_score(count) * _place(where)
    others = {path: texts for path, texts in columns.items() if path != title}
    for field, judge, bonus in (("url", _url, 1.3), ("heat", _heat, 1.4)):
        scores = {path: judge(path, texts) for path, texts in others.items()}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is not None and scores[best] >= 1:
            fields[field] = best
            score *= bonus
    return Choice(fields | examples.columns_among(others), score)


def _named(path: Path) -> str:
    return " ".join(words(step) for step in path if isinstance(step, str))


def _nearness(path: Path) -> float:
    """A value deep inside a record, or under `author`, is seldom about the record itself."""
    indexes = sum(isinstance(step, int) for step in path[1:])
    return 0.94 ** len(path) * 0.6**indexes * (0.3 if _OF_SOMETHING_ELSE.search(_named(path)) else 1)


def _title(path: Path, texts: list[str]) -> float:
    own, near = _named(path[-1:]), _named(path[-2:])
    weight = max(
        next((weight for pattern, weight in _TITLE_NAMES if pattern.search(own)), 0.35),
        0.9 if "title" in near else 0,
    )
    if _FOR_DISPLAY.search(own) and weight > 0.7:
        weight = max(weight, 0.9) * 1.05
    weight *= 0.7 if _SECONDARY.search(_named(path)) else 1
    weight *= 0.7 if _MARKUP.search(texts[0]) else 1
    # A title's key is evidence enough that a short text is a title.
    return float(weight * _nearness(path) * title_score(texts) ** (0.7 if weight > 0.7 else 1))


def _url(path: Path, texts: list[str]) -> float:
    links = {text for text in texts if _LINK.fullmatch(text) and not _FILE.search(text)}
    own = _named(path[-1:])
    weight = 3 if own in ("url", "link", "href") else 2.6 if _LINK_NAMES.search(own) else 2
    return weight * _nearness(path) * (len(links) / len(texts)) ** 3


def _heat(path: Path, texts: list[str]) -> float:
    return heat_score(_named(path[-2:]), texts) * _nearness(path) / 0.94


def _place(where: Path) -> float:
    if _FURNITURE.search(_named(where)) or _OF_SOMETHING_ELSE.search(_named(where[-1:])):
        return 0.25
    return 1.15 if _LIST_NAMES.search(_named(where)) else 1
