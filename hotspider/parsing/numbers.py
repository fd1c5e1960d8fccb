"""Numbers as sites write them."""

import math
import re
import unicodedata
from decimal import Decimal

_UNIT_NAMES = {
    10**2: "百",
    10**3: "千 천 k thousand tsd tausend mil mila mille tys rb ribu nghìn тыс тис",
    10**4: "万 萬 만 w",
    10**5: "lakh lakhs लाख",
    10**6: "m mn million millions mio millionen millones milhão milhões milioni mln jt juta triệu млн",
    10**7: "crore crores",
    10**8: "亿 億 억",
    10**9: "b bn billion mrd milliarde milliarden milliard milliards md mld miliardi млрд",
    10**12: "trillion трлн",
}
_UNITS = {name: size for size, names in _UNIT_NAMES.items() for name in names.split()}
_UNIT_WORDS = "|".join(name for name in _UNITS if name.isascii() or len(name) > 1)
_NUMBER = re.compile(
    r"""(?P<minus>(?<![\w-])[-−])?
    (?: (?P<commas>[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+(?!\d)(?:\.\d+)?)
      | (?P<spaces>[1-9]\d{0,2}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?)
      | (?P<dots>[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?!\d)(?:,\d+)?|\.\d{3},\d+))
      | (?P<plain>\d+(?:[.,]\d+)?(?:e[-+]?\d\d?(?!\w))?|(?<![\w.])\.\d+) )
    """
    rf"(?:\+?\ ?(?P<unit>[百千천]?[万萬亿億만억]{{1,2}}|[千천]|(?:{_UNIT_WORDS})(?![a-zß-žа-я])))?",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# What may follow a count that is cut short: any word after a fraction, a lone capital, or an abbreviation.
_MAY_BE_UNIT = re.compile(
    r"(?<=[.,]\d) ?[^\W\d]|(?<=[.,]\d\d) ?[^\W\d]|[A-Z]\b|[兆조]| [^\W\d]{2,4}\. [^\W\d]"
)
_PLAIN_MEASURE = re.compile(
    r" ?(?:[分点點星元度倍점]|热度|熱度|评分"
    r"|(?:stars?|sterne|points?|pts?|score|rating|votes?|out|of|von|sur|usd|eur)\b)",
    re.IGNORECASE,
)
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_REST = re.compile(r"(?:[1-9]|\d{3,4})(?=$|[元块塊多])")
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
    if _has_chinese_unit(last) and (rest := _REST.match(text, last.end())):  # 1万2000, or 1万2 for short
        total += int(rest[0]) * (_size_of(last["unit"]) // 10 if len(rest[0]) == 1 else 1)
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


def has_unknown_unit(value: object) -> bool:
    """Whether a count such as `4,2 Xyz.` would be far too small if it were read without its unit."""
    if not isinstance(value, str) or value.isdigit():
        return False
    text = unicodedata.normalize("NFKC", value[:_LONGEST_TEXT])
    found = _NUMBER.search(text)
    if not found or found["unit"] or _PLAIN_MEASURE.match(text, found.end()):
        return False
    return _MAY_BE_UNIT.match(text, found.end()) is not None


def _has_chinese_unit(match: re.Match[str]) -> bool:
    return (match["unit"] or "") >= "一"  # Korean ones too


def _magnitude(match: re.Match[str]) -> Decimal:
    if match["commas"]:
        digits = match["commas"].replace(",", "")
    elif grouped := match["spaces"] or match["dots"]:
        digits = re.sub("[ '’]" if match["spaces"] else r"\.", "", grouped)
    else:
        digits = match["plain"]
    return Decimal(digits.replace(",", ".")) * _size_of((match["unit"] or "").lower())


def _size_of(unit: str) -> int:
    return _UNITS.get(unit) or math.prod(_UNITS[part] for part in unit)


def _tidy(number: Decimal) -> int | float | None:
    if not math.isfinite(float(number)):
        return None
    return int(number) if abs(number) <= _LARGEST_INTEGER and number == int(number) else float(number)
