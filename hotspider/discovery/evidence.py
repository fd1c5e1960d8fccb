"""What titles, heat and lists look like in any format. Scores are factors, in which 1 is ordinary."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from statistics import median
from typing import Any, TypeVar

from hotspider.parsing.numbers import parse_number

T = TypeVar("T")

FEWEST_ROWS = 3
_SAMPLE_ROWS = 60

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")
_LETTER = re.compile(r"[^\W\d_]")
_FOR_MACHINES = re.compile(
    r"^(?:[a-z][\w+.-]*:)?//\S*$|^[/#.]\S*/\S*$|^/\S*$|^[{\[]\s*[\"{\[]|^[\w-]+\.(?:png|jpe?g|gif|svg|webp|js|css)$"
    r"|^(?=\S*\d\S*\d\S*\d)(?!(?:\S*?\b[A-Z][a-z]{2,}\b){2})[\w=+:.|-]{10,}$|^\S+=\S+&",
    re.ASCII,
)
_IDENTIFIER = re.compile(r"[a-z\d]+(?:[_.:-]\w+)+|[a-z]+[A-Z]\w*|\S+_\S+", re.ASCII)
_TIME = re.compile(
    r"\d:\d\d|\d[-/.]\d\d?[-/.]\d|^\d\d?[-/]\d\d?$|\d\s*[年月日]|(?:秒|分钟|分鐘|小时|小時|天|周|月|年)前|\bago\b"
    r"|\d\s*(?:[smhd]|mins?|minutes?|hours?|days?)\b"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
)
_NUMBER = re.compile(r"\d+(?:[,.]\d+|\s\d{3}\b)*")
_HEAT_WORDS = (
    (re.compile(r"\b(?:hot|heat|trending|popularity|today|traffic)|热|熱|指数"), 3.0),
    (
        re.compile(
            r"\b(?:score|points?|(?:up)?vot\w+|ups|views?|reads?|plays?|hits|pv|uv)\b|阅读|浏览|播放|点击|票"
        ),
        2.2,
    ),
    (re.compile(r"\b(?:likes?|stars?|reactions?|uses|downloads|clicks?|diggs?)\b|赞|讚|推"), 1.8),
    (re.compile(r"\b(?:comments?|repl(?:y|ies)|answers?|discuss|posts)\b|评论|回复|讨论|回覆|留言"), 1.4),
    (re.compile(r"\b(?:count|num|number|total|value)\b"), 1.0),
)
_NOT_HEAT = re.compile(
    r"\b(?:\w*id|sku|no|code|index|idx|position|pos|order|time|timestamp|date|created|updated|year|width|height|size"
    r"|duration|words|length|type|status|level|flag|version|ratio)\b|[#%]|编号|序号"
)
PRICE_NAMES = re.compile(r"price|\b(?:cost|preis|prix|precio|preco|prezzo|cena)\b|价|價")
CURRENCY = re.compile(
    r"[$¥￥€£₽₹₩₺]|\d\s*万?[元円]|\d\s*(?:USD|EUR|GBP|CHF|RMB|kr|zł|Kč|руб|грн|Ft|lei)\b"
    r"|\b(?:USD|EUR|GBP|CHF|RMB|kr|Rs|Fr)\.?\s*\d"
)


@dataclass(frozen=True)
class Proposal:
    """Config keys that should read a list, and how much that list looks like the page's main one."""

    keys: dict[str, Any]
    score: float


class Examples:
    """Titles, or parts of them, that are in the list. If they are not `certain`, they only once were.

    `columns` gives, for each further field that is wanted, its text in any one row.
    """

    def __init__(
        self, titles: Iterable[str] = (), *, columns: Mapping[str, str] | None = None, certain: bool = True
    ) -> None:
        self.columns = dict(columns or {})
        self._titles = {folded for title in islice(titles, _SAMPLE_ROWS) if (folded := _fold(title))}
        self.are_binding = certain and bool(self._titles)

    def sample(self, rows: Sequence[T]) -> Sequence[T]:
        """The rows to judge a list by. An example may stand far down."""
        return rows[: 5 * _SAMPLE_ROWS if self.are_binding or self.columns else _SAMPLE_ROWS]

    def allow(self, titles: Iterable[str]) -> bool:
        return not self.are_binding or all(self._likenesses(titles))

    def boost(self, texts: Iterable[str]) -> float:
        likenesses = self._likenesses(texts)
        share = sum(likenesses) / max(1, len(likenesses))
        return 30 + 300 * share if self.are_binding and all(likenesses) else 1 + 60 * share

    def columns_among(self, candidates: Mapping[T, Sequence[str]]) -> dict[str, T]:
        """For each wanted column, the candidate that has its example. Of equals, the first."""
        chosen = {}
        for name, example in self.columns.items():
            fits = {
                candidate: _likeness(_fold(example), map(_fold, texts)) * sum(map(bool, texts))
                for candidate, texts in candidates.items()
            }
            if any(fits.values()):
                chosen[name] = max(fits, key=fits.__getitem__)
        return chosen

    def _likenesses(self, texts: Iterable[str]) -> list[float]:
        folded = set(map(_fold, texts)) if self._titles else ()
        return [_likeness(title, folded) for title in self._titles]


def _likeness(example: str, texts: Iterable[str]) -> float:
    """The greatest share of a text that the example makes up."""
    return max((len(example) / len(text) for text in texts if text and example in text), default=0)


def _fold(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """The words of a key or a class, in lower case: `hotScore_v2` gives `hot score v`."""
    return " ".join(_WORD.findall(name)).lower()


def size_score(rows: int) -> float:
    """More rows are better, but 300 are hardly better than 30."""
    return rows / (rows + 6)


def title_score(texts: Sequence[str], links: Sequence[str] = (), *, is_marked: bool = False) -> float:
    """From 0 to 1, for one text a row: titles are there, differ, and read like a headline.

    What `is_marked` as a title may be short. If its rows have different `links`, two may also share one, or
    differ in only a date or a number, as a forum's threads for each day's game do.
    """
    present = [text for text in texts if text]
    are_apart = is_marked and len(set(links)) > max(2, 0.9 * len(present))
    readable = {text for text in present if _is_readable(text, 1 if are_apart else 7)}
    if len(readable) < 2:
        return 0
    # A Chinese character says about as much as three letters, and takes three bytes.
    length = median(len(text.encode(errors="replace")) for text in readable)
    fit = min(1, (length + 4) / 26, (170 / length) ** 1.5)
    identifiers = sum(bool(_IDENTIFIER.fullmatch(text)) for text in readable) / len(readable)
    # "12 comments" and "13 comments" are one text.
    variety = len({re.sub(r"\d+", "", text) if len(text) < 20 else text for text in readable}) / len(readable)
    distinct, coverage = len(readable) / len(present), len(present) / len(texts)
    are_apart = are_apart and len(readable) > 2
    form = fit * (1 - 0.6 * identifiers) * max(0.3 + 0.7 * variety, 0.7 * are_apart)
    return float(form ** (0.6 if is_marked else 1) * distinct ** (0.3 if are_apart else 1.5) * coverage)


def _is_readable(text: str, letters: int) -> bool:
    """A short text with a time in it needs more than so many other letters."""
    if len(text) > 1000 or not _LETTER.search(text) or _FOR_MACHINES.search(text):
        return False
    return len(text) > 32 or not _TIME.search(text) or len(_LETTER.findall(_TIME.sub("", text))) > letters


def heat_score(name: str, texts: Sequence[str], around: str = "") -> float:
    """For one text a row, their name, and the text `around` one. Under 1, they are probably not heat."""
    numbers = [number for text in texts if (number := _count_in(text)) is not None]
    if len(numbers) < 0.6 * len(texts) or len(set(numbers)) < min(3, len(texts)) or median(numbers) > 1e9:
        return 0
    steps = [after - before for before, after in pairwise(numbers)]
    falling = sum(step <= 0 for step in steps) / len(steps)
    is_rank = sum(step == -1 or 0 < step <= 3 for step in steps) > 0.8 * len(steps)
    said = f"{name} {words(texts[len(texts) // 2])}"
    is_price = PRICE_NAMES.search(name) or CURRENCY.search(f"{texts[0]} | {around}")
    if is_rank or is_price or _NOT_HEAT.search(f"{said} {texts[0][:1]}{texts[0][-1:]}"):
        return 0
    # Ids and years fall down a list too, but only by a little.
    unnamed = 0.6 if max(numbers) > 1.3 * min(numbers) else 0
    weight = next((weight for pattern, weight in _HEAT_WORDS if pattern.search(said)), unnamed)
    is_ordered = falling > 0.85 and len(set(numbers)) > len(numbers) / 3
    return weight * (2.5 if is_ordered else 1) * (0.5 + 0.6 * len(numbers) / len(texts))


def _count_in(text: str) -> float | None:
    is_count = len(text) <= 30 and "/" not in text and len(_NUMBER.findall(text)) == 1
    return parse_number(text) if is_count and not _TIME.search(text) else None
