"""Numbers as sites write them."""

import math
import re
import unicodedata
from decimal import Decimal

_UNITS = {
    "百": 100,
    "千": 10**3,
    "万": 10**4,
    "萬": 10**4,
    "亿": 10**8,
    "億": 10**8,
    "k": 10**3,
    "w": 10**4,
    "m": 10**6,
    "b": 10**9,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
}
_NUMBER = re.compile(
    r"""(?P<minus>(?<![\w-])[-−])?
    (?: (?P<commas>[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+(?!\d)(?:\.\d+)?)
      | (?P<spaces>[1-9]\d{0,2}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?)
      | (?P<dots>[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?!\d)(?:,\d+)?|\.\d{3},\d+))
      | (?P<plain>\d+(?:[.,]\d+)?(?:e[-+]?\d\d?(?!\w))?|(?<![\w.])\.\d+) )
    (?:\+?\ ?(?P<unit>[百千]?[万萬亿億]{1,2}|千|(?:thousand|million|billion|[kwmb])(?![a-z])))?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_LARGEST_INTEGER = 2**63 - 1
_LONGEST_TEXT = 2000


def parse_number(value: object) -> int | float | None:
    """The first number in a text, or None. A whole number is an int.

    >>> parse_number("1382 万热度"), parse_number("3,592 stars today"), parse_number("1.2k")
    (13820000, 3592, 1200)
    """
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if not isinstance(value, str):
        return _tidy(Decimal(value))
    if len(value) < 19 and value.isascii() and value.isdigit():
        return int(value)
    text = unicodedata.normalize("NFKC", value[:_LONGEST_TEXT])
    if text == "#DIV/0!" or not (first := _NUMBER.search(text)):
        return None
    total, last = _magnitude(first), first
    while _has_chinese_unit(last) and (part := _NUMBER.match(text, last.end())) and _has_chinese_unit(part):
        total, last = total + _magnitude(part), part  # 1亿2000万
    return _tidy(-total if first["minus"] else total)


def parse_marked_number(value: object, decimal: str | None) -> int | float | None:
    """As `parse_number`, but a text such as 1.200, which may be 1.2 or 1200, needs its decimal mark."""
    if isinstance(value, str) and decimal == ",":
        value = value.replace(".", "").replace(",", ".")
    elif isinstance(value, str) and not decimal and "." in value:
        found = _NUMBER.search(value[:_LONGEST_TEXT])
        if found and not found["unit"] and _POINT_OR_THOUSANDS.fullmatch(found["plain"] or ""):
            return None
    return parse_number(value)


def _has_chinese_unit(match: re.Match[str]) -> bool:
    return not (match["unit"] or "").isascii()


def _magnitude(match: re.Match[str]) -> Decimal:
    if match["commas"]:
        digits = match["commas"].replace(",", "")
    elif grouped := match["spaces"] or match["dots"]:
        digits = re.sub("[ '’]" if match["spaces"] else r"\.", "", grouped)
    else:
        digits = match["plain"]
    unit = (match["unit"] or "").lower()
    return Decimal(digits.replace(",", ".")) * (_UNITS.get(unit) or math.prod(_UNITS[part] for part in unit))


def _tidy(number: Decimal) -> int | float | None:
    if not math.isfinite(float(number)):
        return None
    return int(number) if abs(number) <= _LARGEST_INTEGER and number == int(number) else float(number)
