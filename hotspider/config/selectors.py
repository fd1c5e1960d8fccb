"""Selectors, compiled once: CSS and XPath for markup, JMESPath for JSON, a column for CSV."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

Language = Literal["html", "xml", "json", "csv"]
Selector = Callable[[Any], list[Any]]
"""Given an element, a JSON value or a CSV record, lists the matches."""

_AXES = "ancestor|ancestor-or-self|attribute|child|descendant|descendant-or-self|parent|self"
_LOOKS_LIKE_XPATH = re.compile(
    rf"[/(@]|\.[./]|\.$|({_AXES}|(following|preceding)(-sibling)?)::|[a-z-]+\(",
)
_QUOTED = r"""'[^']*'|"[^"]*\""""
_SEARCH_FROM_ROOT = re.compile(rf"({_QUOTED})|((?:^|[(|,])\s*)//")
_PREFIX = re.compile(r"([^\W\d][\w.-]*):(?!:)")
_PREFIX_IN_CSS = re.compile(r"(\[[^]]*]|::[^ ]*)|(?<=\w):(?!(?:first|last|only|nth)-|empty\b|\w+\()")
_JMESPATH_WORD = re.compile(r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|`[^`]*`|(\w+)""")
_PLAIN_PATH = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")


def is_xpath(text: str) -> bool:
    return bool(_LOOKS_LIKE_XPATH.match(text))


def compile_selector(text: str, language: Language = "html", *, in_row: bool = False) -> Selector:
    """Raises ValueError, with the reason, for a selector that is not valid."""
    if language == "json":
        return compile_json(text)
    if language == "csv":
        return lambda record: [record.get(text)]
    return compile_xpath(text, in_row) if is_xpath(text) else compile_css(text, language)


@lru_cache(maxsize=4096)
def compile_css(text: str, language: Language = "html") -> Selector:
    from cssselect import SelectorError
    from parsel.csstranslator import GenericTranslator, HTMLTranslator

    try:
        if language == "xml":  # CSS spells ht:picture as ht|picture, which few people know
            xpath = GenericTranslator().css_to_xpath(_PREFIX_IN_CSS.sub(lambda found: found[1] or "|", text))
        else:
            xpath = HTMLTranslator().css_to_xpath(text)
    except SelectorError as error:
        hint = "An attribute is `a::attr(href)`, and XPath starts with `./` or `//`."
        raise ValueError(f"`{text}` is not a valid CSS selector: {error}. {hint}") from None
    return compile_xpath(xpath)


@lru_cache(maxsize=4096)
def compile_xpath(text: str, in_row: bool = False) -> Selector:
    """In a row, `//a` searches the row. A prefix stands for itself: see `parsing.markup.parse_xml`."""
    from lxml import etree

    path = _SEARCH_FROM_ROOT.sub(lambda found: found[1] or f"{found[2]}.//", text) if in_row else text
    if in_row and path.startswith("/"):
        path = f".{path} | {path}"
    prefixes = {prefix: prefix for prefix in _PREFIX.findall(re.sub(_QUOTED, "", path)) if prefix != "xml"}
    try:
        evaluate = etree.XPath(path, namespaces=prefixes, regexp=False, smart_strings=False)
        evaluate(etree.Element("empty"))  # unknown functions show only when evaluated
    except (etree.XPathError, ValueError) as error:
        raise ValueError(f"`{text}` is not valid XPath: {error}") from None

    def select(node: Any) -> list[Any]:
        try:
            found = evaluate(node)
        except etree.XPathError as error:
            raise ValueError(f"`{text}` is not valid XPath: {error}") from None
        return found if isinstance(found, list) else [found]

    return select


@lru_cache(maxsize=4096)
def compile_json(text: str) -> Selector:
    """The one match is the expression's value, which may be a list or None."""
    if _PLAIN_PATH.fullmatch(text):
        keys = text.split(".")

        def follow_keys(value: Any) -> list[Any]:
            for key in keys:
                value = value.get(key) if isinstance(value, dict) else None
            return [value]

        return follow_keys

    import jmespath

    def quote_key(word: re.Match[str]) -> str:
        return json.dumps(word[1]) if word[1] and not word[1].isascii() else word[0]

    try:
        expression = jmespath.compile(_JMESPATH_WORD.sub(quote_key, text))
    except (ValueError, RecursionError):
        hint = """Write `a.b[0].c`, with double quotes around an unusual key: `'a."b-c"'`."""
        raise ValueError(f"`{text}` is not valid JMESPath. {hint}") from None
    return lambda value: [expression.search(value)]


@lru_cache(maxsize=4096)
def compile_regex(text: str) -> Any:
    """The `regex` package, unlike `re`, has a timeout and lets other threads run. `.` matches newlines."""
    import regex

    try:
        return regex.compile(text, regex.DOTALL)
    except regex.error as error:
        raise ValueError(f"`{text}` is not a valid regex: {error}") from None


def _check_markup_selector(text: str) -> str:
    compile_selector(text)
    return text


MarkupSelector = Annotated[str, AfterValidator(_check_markup_selector)]
