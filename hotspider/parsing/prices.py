"""Prices as a shopper reads them, and the offer that a product's page states in its own data."""

import copy
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from hotspider.parsing.content.stated import Stated
from hotspider.parsing.html_tree import HtmlTree
from hotspider.parsing.markup import Element, text_of
from hotspider.parsing.numbers import parse_marked_number, parse_number

_SIGNS = "$€£¥₩₹₽₺₴₫₪₱฿₦"
_CODES = (
    "USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|NZD|HKD|TWD|SGD|INR|BRL|MXN|PLN|CZK|SEK|NOK|DKK|RUB|TRY|KRW|IDR"
    "|AED|SAR|ZAR|THB|MYR|VND|HUF|RON|UAH|ILS"
)
CURRENCY = rf"(?:[{_SIGNS}元円원]|(?<![^\W\d])(?:{_CODES}|zł|Kč|kr|Ft|TL|lei|Rs|Rp|руб|грн)(?![^\W\d]))"
_AMOUNT = r"(?:\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*|[.,]\d+)"
_UNIT = r"(?: ?[百千]?[万萬亿億千])?"
PRICE = re.compile(
    rf"(?P<minus>(?<![\w-])[-−–])?(?:{CURRENCY}(?:(?<=\w)\.)? ?(?P<after>[-−]?{_AMOUNT})"
    rf"|(?P<before>(?:\d{{1,4}}[万萬亿億千]){{0,2}}{_AMOUNT})(?:[.,][-–—])?{_UNIT} ?{CURRENCY}(?!\d))"
)
_CENTS_APART = re.compile(
    rf"(?<=\d) ?[.,] (?=\d\d ?(?:{CURRENCY}|$))|(?<=\d) [.,](?=\d\d(?!\d))"
    rf"|^\D*[\d .]*\d(?P<sign> ?[€$£] ?)(?=\d\d$)"
)
_YUAN_AND_JIAO = re.compile(r"(?<=\d)元(\d)[角毛](?:(\d)分)?")
_CENTS_ALONE = re.compile(r"\D*(\d\d?)(?: ?¢|p\b)")
_FORMER = re.compile(
    r"(?:\b(?:was|were|rrp|msrp|uvp|statt|save|(?:list|regular|original|old) price(?: was)?|compare at)"
    r"|原价|原價|市场价|划线价|立减|省)\W{0,3}$",
    re.IGNORECASE,
)
_REDUCTION = re.compile(r" ?off\b", re.IGNORECASE)
_STRUCK = re.compile(
    r"line-through|strike|(?<![a-z])(?:old|was|compare|original|crossed)(?![a-z])|a-text-price"
)
_CENTS = re.compile(r"(?<![a-z])cent|fraction|decimal|penn|pence|sup(?![a-z])")
_MARK = "\ue000"
_LONGEST = 2000
_MOST_ELEMENTS = 200

_AVAILABILITY = {
    "in stock": "instock limitedavailability onlineonly instoreonly madetoorder availablefororder",
    "out of stock": "outofstock oos soldout reserved",
    "preorder": "preorder presale",
    "backorder": "backorder",
    "discontinued": "discontinued",
}
_STATES = {word: state for state, words in _AVAILABILITY.items() for word in words.split()}
_META = {
    f"{prefix}:{name}": key
    for prefix in ("product", "og")
    for name, key in (
        ("price:amount", "price"),
        ("price:currency", "priceCurrency"),
        ("availability", "availability"),
    )
}
_PRODUCT = re.compile("product|book|vehicle", re.IGNORECASE)


def read_price(value: object, decimal: str | None = None) -> int | float | None:
    """The amount that is asked. In a text that names no currency, it is the first number."""
    if not isinstance(value, str) or value.isdigit():
        return parse_marked_number(value, decimal)
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹]{2})", ".", value[:_LONGEST]))
    text = _YUAN_AND_JIAO.sub(r".\1\2元", _CENTS_APART.sub(_joined, text.strip()))
    prices = list(PRICE.finditer(text))
    asked = (
        one
        for one in prices
        if not (_FORMER.search(text[: one.start()][-30:]) or _REDUCTION.match(text, one.end()))
    )
    if not (price := next(asked, prices[0] if prices else None)):
        cents = _CENTS_ALONE.match(text)
        return int(cents[1]) / 100 if cents else parse_marked_number(text, decimal)
    number = parse_marked_number(text[price.start(price.lastgroup or 0) :], decimal)
    return -number if number and price["minus"] else number


def _joined(gap: re.Match[str]) -> str:
    if not gap["sign"]:
        return gap[0].strip()
    return f"{gap['sign'].strip()}{gap[0].removesuffix(gap['sign'])},"


def price_text(element: Element) -> str:
    """Its text without what is struck out, and with a decimal mark before cents that are set apart."""
    if not 0 < len(element) <= _MOST_ELEMENTS:
        return text_of(element)
    shown = copy.deepcopy(element)
    for inner in list(shown.iterdescendants("*")):
        looks = f"{inner.get('class', '')} {inner.get('style', '')}".lower()
        if inner.tag in ("del", "s", "strike") or _STRUCK.search(looks):
            inner.clear(keep_tail=True)
            inner.text = " "
        elif (inner.tag in ("sup", "small") or _CENTS.search(looks)) and not len(inner):
            cents = re.fullmatch(rf"\s*\d\d\s*{CURRENCY}?\s*", inner.text or "")
            is_note = inner.tag == "sup" and re.fullmatch(r"\W*\d\W*", inner.text or "")
            inner.text = f"{_MARK}{cents[0].strip()}" if cents else " " if is_note else inner.text
    text = re.sub(rf"({_AMOUNT})[.,]? ?(?:({CURRENCY}) ?)?{_MARK}(\d\d)", _with_cents, text_of(shown))
    return text.replace(_MARK, "") if re.search(r"\d", text) else text_of(element)


def _with_cents(found: re.Match[str]) -> str:
    whole, currency, cents = found.groups("")
    if re.search(r"[.,]\d\d?$", whole):  # it has its cents already
        return f"{whole}{currency} "
    return f"{re.sub('[^0-9]', '', whole)}.{cents}{currency}"


def stated_offer(html: str, document: HtmlTree, stated: Stated, url: str) -> dict[str, Any]:
    """`price`, `currency` and `availability`, from JSON-LD, else microdata, else Open Graph."""
    marked = _microdata(document) if "/Product" in html else ()
    found: dict[str, Any] = {}
    for offers in (_linked_data(document, stated, url), marked, _open_graph(document)):
        found = _best([_values(offer) for offer in offers if offer], url) | found
    return found if found.keys() & {"price", "availability"} else {}


def _best(offers: list[dict[str, Any]], url: str) -> dict[str, Any]:
    """That of the variant in the address, or else the cheapest that can be bought."""
    query = url.partition("?")[2]
    own = [one for one in offers if query and one.get("url", "").endswith(f"?{query}")] or offers
    own = [one for one in own if one.get("currency") == own[0].get("currency")]
    best = min(
        own, key=lambda one: (one.get("availability") != "in stock", one.get("price", 1e99)), default={}
    )
    return {name: value for name, value in best.items() if name != "url"}


def _values(offer: dict[str, Any]) -> dict[str, Any]:
    terms = (one for one in _objects(offer.get("priceSpecification")) if not _is_former(one))
    offer = next(terms, {}) | offer
    price = offer.get("price", offer.get("lowPrice"))
    is_plain = re.fullmatch(r"\d+(?:\.\d+)?", str(price))  # schema.org's decimal mark is the point
    state = re.sub("[^a-z]", "", str(offer.get("availability")).rpartition("/")[2].lower())
    values = {
        "price": parse_number(price) if is_plain else read_price(price),
        "currency": str(offer.get("priceCurrency") or "").strip().upper()[:10],
        "availability": _STATES.get(state.removeprefix("schema")),
        "url": str(offer.get("url") or ""),
    }
    return {name: value for name, value in values.items() if value}  # shops write 0 for "no price"


def _is_former(terms: dict[str, Any]) -> bool:
    return bool(re.search("List|Strikethrough|SRP", str(terms.get("priceType"))))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def _linked_data(document: HtmlTree, stated: Stated, url: str) -> list[dict[str, Any]]:
    products = [one for one in stated.things if _PRODUCT.search(str(one.get("@type")))]
    if len({str(one.get("name")) for one in products}) > 1:  # a shelf, or a product among its like
        address = url.partition("?")[0].partition("//")[2]
        products = [
            one
            for one in products
            if str(one.get("url")).partition("?")[0].endswith(address)
            or str(one.get("name")) in document.title
        ]
    variants = [one for product in products for one in (product, *_objects(product.get("hasVariant")))]
    offers = [offer for one in variants for offer in _objects(one.get("offers") or one.get("Offers"))]
    return [one for offer in offers for one in _objects(offer.get("offers")) or [offer]]


def _microdata(document: HtmlTree) -> Iterator[dict[str, Any]]:
    products = document.css("[itemtype$='/Product']")
    titled = (one for one in products if len(products) == 1 or one.css_first("h1"))
    if not (product := next(titled, None)):
        return
    offer = {}
    for name in ("price", "lowPrice", "priceCurrency", "availability"):
        if node := product.css_first(f"[itemprop='{name}']"):
            offer[name] = node.attributes.get("content") or node.attributes.get("href") or node.text()
    yield offer


def _open_graph(document: HtmlTree) -> Iterator[dict[str, Any]]:
    tags = document.attributes("meta")
    yield {key: tag.get("content") for tag in tags if (key := _META.get(tag.get("property") or ""))}
