"""Finds the date and the price among the columns of rows in any format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hotspider.discovery.evidence import CURRENCY, PRICE_NAMES

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_CLOCK = r"(?:(?:T|,? (?:at )?)\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?(?:Z|[-+]\d\d:?\d\d)?)?"
_DAY_OR_MONTH_FIRST = r"\b(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b"
# Each is written into the config when the date has other text around it.
_DATES = [
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?",
    *(rf"\b\d\d?{mark}\d\d?{mark}{year}\b" for mark in ("/", "-", r"\.") for year in (r"\d{4}", r"\d\d")),
    r"[^\W\d]{3,}\.? \d\d?\w{0,2},? \d{4}",
    r"\d\d?\w{0,2}\.? (?:de )?[^\W\d]{3,}\.?,? (?:de )?\d{4}",
    r"\d+ \w+ ago|\d+ ?(?:秒|分钟|小时|天|周|个月|年)前",
]
_SHORT_DATE = re.compile(rf"(?:\d\d-\d\d|\d\d?月\d\d?日|{_MONTH} \d\d?|\d\d? {_MONTH}){_CLOCK}")
_ANY_DATE = re.compile(rf"(?:\w+, )?(?:{'|'.join(_DATES)}){_CLOCK}")
_EPOCH = re.compile(r"1\d{9}(?:\d{3})?(?:\.\d+)?")
_TIME_NAMES = re.compile(r"date|time|\b(?:pub\w*|posted|created?|issued)\b|时间|日期")
_FIRST_NAMES = re.compile(r"\b(?:pub\w*|posted|created?|issue\w*|ctime)\b|发布|发表")
_LATER_NAMES = re.compile(r"\b(?:last\w*|updated?\w*|modified|edited|expir\w+|end|deadline|closing)\b|截止")
_OLD_PRICE = re.compile(
    r"\b(?:old|was|original|list price|rrp|msrp|before|strike\w*|crossed|compare|save|saving|shipping)\b|原价"
)
_NUMBER = re.compile(r"\d[\d.,]*(?:\s\d{3}\b[\d.,]*)*")
_MOST = 0.8


@dataclass(frozen=True)
class Values:
    """What a selector reads from each row, and the words that name it."""

    selector: str
    name: str
    texts: Sequence[str]


def details_among(columns: Sequence[Values]) -> dict[str, Any]:
    """The `published` and `price` fields, where there are any. Of equal columns, the first is taken."""
    fields = {}
    for name, judge in (("published", _as_date), ("price", _as_price)):
        score, pick = max(map(judge, columns), key=lambda judged: judged[0], default=(0, {}))
        if score:
            fields[name] = pick if len(pick) > 1 else pick["select"]
    return fields


def date_in(column: Values, day_first: bool | None) -> Any:
    """The field that reads the column as dates, if one can. `day_first` settles 03/04/2026."""
    pick = _as_date(column, day_first)[1]
    return pick if len(pick) > 1 else pick.get("select")


def is_order_unknown(texts: Sequence[str]) -> bool:
    return any(re.search(_DAY_OR_MONTH_FIRST, text) for text in texts) and not _format_of(texts, None)


def _as_date(column: Values, day_first: bool | None = None) -> tuple[float, dict[str, str]]:
    texts, pick = column.texts, {"select": column.selector}
    weight = 1.3 if _FIRST_NAMES.search(column.name) else 0.6 if _LATER_NAMES.search(column.name) else 1

    def share(*patterns: re.Pattern[str]) -> float:
        return sum(any(pattern.fullmatch(text) for pattern in patterns) for text in texts) / len(texts)

    if _TIME_NAMES.search(column.name) and share(_EPOCH) > _MOST:
        return weight, pick
    if (fit := share(_ANY_DATE, _SHORT_DATE)) <= _MOST:
        pick["regex"], found = _commonest_date(texts)
        if len(found) <= _MOST * len(texts):
            return 0, {}
        texts, fit = found, 0.5 + 5 / (10 + len(texts[0]))
    if sum(bool(re.search(_DAY_OR_MONTH_FIRST, text)) for text in texts) > _MOST * len(texts):
        if not (time_format := _format_of(texts, day_first)):
            return 0, {}
        regex, found = _commonest_date(texts)
        pick |= (
            {"time_format": time_format}
            if found == list(column.texts)
            else {"regex": regex, "time_format": time_format}
        )
    return weight * fit, pick


def _commonest_date(texts: Sequence[str]) -> tuple[str, list[str]]:
    """The regex that finds a date in most of the texts, and the dates."""
    found = {date: [match[0] for text in texts if (match := re.search(date, text[:300]))] for date in _DATES}
    return max(found.items(), key=lambda pair: len(pair[1]))


def _format_of(texts: Sequence[str], is_day_first: bool | None) -> str | None:
    """03/04/2026 can be read only if another row, such as 25/03/2026, shows which number is the day."""
    dates = [found for text in texts if (found := re.search(_DAY_OR_MONTH_FIRST, text))]
    day_first, month_first = (any(int(date[group]) > 12 for date in dates) for group in (1, 3))
    mark, year = dates[0][2], "%Y" if len(dates[0][4]) == 4 else "%y"
    if is_day_first is not None and not (day_first or month_first):
        day_first, month_first = is_day_first, not is_day_first
    elif mark == "." and not month_first:  # nobody puts the month first with dots
        day_first = True
    if day_first == month_first:
        return None
    return mark.join(("%d", "%m", year) if day_first else ("%m", "%d", year))


def _as_price(column: Values) -> tuple[float, dict[str, str]]:
    is_named = bool(PRICE_NAMES.search(column.name))
    prices = [
        text
        for text in column.texts
        if len(text) <= 30 and len(_NUMBER.findall(text)) == 1 and (is_named or CURRENCY.search(text))
    ]
    if len(prices) <= _MOST * len(column.texts) or _OLD_PRICE.search(f"{column.name} {prices[0].lower()}"):
        return 0, {}
    has_sign = bool(CURRENCY.search(prices[0]))
    if not has_sign and len(set(prices)) < 3:
        return 0, {}
    pick = {"select": column.selector, "type": "number"}
    if any(re.search(r"\d,\d\d?(?![\d,])|\d\.\d{3}(?![\d.])", text) for text in prices):
        pick["decimal"] = ","
    return len(prices) / len(column.texts) * (1 + is_named + has_sign), pick
