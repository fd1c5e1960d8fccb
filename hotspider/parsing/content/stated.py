"""What a page states of itself, in meta tags and JSON-LD."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from hotspider.parsing.decoding import collapse
from hotspider.parsing.html_tree import HtmlTree

_PREFIXES = {
    "ld": re.compile(r"Article|Thesis|Report|Chapter|Posting|Recipe|Question|Review$|HowTo$"),
    "page": re.compile(r"Page\b"),
    "site": re.compile("WebSite"),
}
_ENTITY = re.compile(r"&#?\w+;")


class Stated:
    """What a page says of itself, by the name of a meta tag.

    "ld." marks a property of its article in JSON-LD, and "page." one of its WebPage.
    """

    def __init__(self, document: HtmlTree) -> None:
        self._values: defaultdict[str, list[str]] = defaultdict(list)
        for attributes in document.attributes("meta"):
            name = attributes.get("name") or attributes.get("property") or attributes.get("itemprop")
            if name and (content := _clean(attributes.get("content") or "")):
                self._values[name.lower().removeprefix("bepress_").replace("dcterms.", "dc.")].append(content)
        self.things = things = list(_json_ld(document))
        self._names = {str(one["@id"]): one["name"] for one in things if "@id" in one and "name" in one}
        types = [str(thing.get("@type")) for thing in things]
        self.kinds = " ".join([*types, *self.all("og:type")]).lower()
        for prefix, pattern in _PREFIXES.items() if things else ():
            thing = next((one for one, kind in zip(things, types, strict=True) if pattern.search(kind)), {})
            for name in thing.keys() - {"articleBody", "text", "comment"}:
                self._values[f"{prefix}.{name.lower()}"] = self._strings(thing[name])

    def all(self, *places: str) -> list[str]:
        """The values in the first of these places that has any."""
        return next(filter(None, map(self._values.get, places)), [])

    def first(self, *places: str) -> str:
        return next(iter(self.all(*places)), "")

    def each(self, *places: str) -> list[str]:
        return [value for values in filter(None, map(self._values.get, places)) for value in values]

    def _strings(self, value: Any, depth: int = 0) -> list[str]:
        """A property is text, a thing with a name or a value, the id of such a thing, or a list of those."""
        if isinstance(value, list) and depth < 4:
            return [text for item in value for text in self._strings(item, depth + 1)]
        if isinstance(value, dict) and depth < 4:
            name = value.get("name") or self._names.get(str(value.get("@id")))
            full_name = f"{value.get('givenName', '')} {value.get('familyName', '')}"
            return self._strings(value.get("value") or value.get("@value") or name or full_name, depth + 1)
        return [_clean(value)] if isinstance(value, str) and value.strip() else []


def _json_ld(document: HtmlTree) -> Iterator[dict[str, Any]]:
    for script in document.all("script"):
        if "ld+json" in (script.attributes.get("type") or "").lower():
            try:
                yield from _things(json.loads(script.text(), strict=False))
            except (ValueError, RecursionError):
                continue  # the page's other statements still count


def _things(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _things(item)
    elif isinstance(value, dict):
        yield value
        yield from _things(value.get("@graph") or value.get("mainEntity"))


def _clean(text: str) -> str:
    # Publishing systems often escape twice.
    return collapse(_ENTITY.sub(lambda match: html.unescape(match[0]), text) if "&" in text else text)
