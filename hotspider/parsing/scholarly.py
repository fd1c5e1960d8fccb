"""An article's title, authors, DOI, date and abstract, from citation_* tags, Dublin Core and JSON-LD."""

import html
import json
import re
from collections import defaultdict
from typing import Any
from urllib.parse import unquote

from hotspider.parsing.decoding import collapse
from hotspider.parsing.html_tree import HtmlTree

# The places of each fact, best first. "ld." marks a property of the JSON-LD article.
_PLACES = {
    "title": ("citation_title", "dc.title", "ld.headline", "ld.name"),
    "authors": ("citation_author", "dc.creator", "dc.creator.personalname", "ld.author", "dc.contributor"),
    "doi": (
        "citation_doi", "prism.doi", "dc.identifier.doi", "dc.identifier",
        "ld.identifier", "ld.sameas", "ld.@id",
    ),
    "date": (
        "citation_publication_date", "citation_date", "citation_online_date", "prism.publicationdate",
        "dc.date.issued", "dc.issued", "dc.date", "ld.datepublished",
    ),
    "abstract": ("citation_abstract", "dc.abstract", "ld.abstract", "dc.description", "ld.description"),
    "pdf_url": ("citation_pdf_url",),
}  # fmt: skip
_SUMMARIES = ("og:description", "description")
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_NUMERIC_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?(?:$|[T /])(?![A-Za-z])")
_ARTICLE_TYPE = re.compile(r"Article|Thesis|Report|Chapter")


def article_metadata(document: HtmlTree) -> dict[str, Any]:
    """Those of title, authors, doi, date, abstract and pdf_url (as written) that the page states."""
    stated = _meta_tags(document) | _json_ld(document)
    dois = (_DOI.search(unquote(value)) for place in _PLACES["doi"] for value in stated.get(place, []))
    listed = [name.strip() for names in stated.get("citation_authors", []) for name in names.split(";")]

    def values(places: tuple[str, ...]) -> list[str]:
        return next((stated[place] for place in places if stated.get(place)), [])

    facts: dict[str, Any] = {name: next(iter(values(places)), None) for name, places in _PLACES.items()}
    facts["authors"] = values(_PLACES["authors"]) or list(filter(None, listed))
    facts["doi"] = next((match[0] for match in dois if match), None)
    facts["date"] = facts["date"] and _iso_date(facts["date"])
    if facts["title"] and not facts["abstract"]:
        facts["abstract"] = next(iter(values(_SUMMARIES)), None)
    return {name: value for name, value in facts.items() if value}


def _meta_tags(document: HtmlTree) -> dict[str, list[str]]:
    tags = defaultdict(list)
    for node in document.all("meta"):
        attributes = node.attributes
        name = (attributes.get("name") or attributes.get("property") or "").lower()
        if content := _clean(attributes.get("content") or ""):
            tags[name.removeprefix("bepress_").replace("dcterms.", "dc.")].append(content)
    return tags


def _json_ld(document: HtmlTree) -> dict[str, list[str]]:
    for script in document.all("script"):
        if "ld+json" not in (script.attributes.get("type") or "").lower():
            continue
        try:
            if article := _find_article(json.loads(script.text(), strict=False)):
                return {f"ld.{name.lower()}": _strings(value) for name, value in article.items()}
        except (ValueError, RecursionError):
            continue  # the page's other statements still count
    return {}


def _find_article(value: Any) -> dict[str, Any] | None:
    if isinstance(value, list):
        return next(filter(None, map(_find_article, value)), None)
    if not isinstance(value, dict):
        return None
    if _ARTICLE_TYPE.search(str(value.get("@type"))):
        return value
    return _find_article(value.get("@graph") or value.get("mainEntity"))


def _strings(value: Any) -> list[str]:
    """A property is text, a thing with a name or a value, or a list of those."""
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    if isinstance(value, dict):
        full_name = f"{value.get('givenName', '')} {value.get('familyName', '')}"
        return _strings(value.get("value") or value.get("@value") or value.get("name") or full_name)
    return [_clean(value)] if isinstance(value, str) and value.strip() else []


def _clean(text: str) -> str:
    # Publishing systems often escape twice.
    return collapse(re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), text))


def _iso_date(text: str) -> str:
    """2020/9/1 as 2020-09-01, no more exact than it was given. Other forms stay as they are."""
    match = _NUMERIC_DATE.match(text)
    return "-".join(part.zfill(2) for part in match.groups() if part) if match else text
