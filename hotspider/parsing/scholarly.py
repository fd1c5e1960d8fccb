"""An article's title, authors, DOI, date and abstract, from citation_* tags, Dublin Core and JSON-LD."""

import re
from typing import Any
from urllib.parse import unquote

from hotspider.parsing.content.stated import Stated

# The places of each fact, best first.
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


def article_metadata(stated: Stated) -> dict[str, Any]:
    """Those of title, authors, doi, date, abstract and pdf_url (as written) that the page states."""
    dois = (_DOI.search(unquote(value)) for value in stated.each(*_PLACES["doi"]))
    listed = [name.strip() for names in stated.all("citation_authors") for name in names.split(";")]
    facts: dict[str, Any] = {name: stated.first(*places) for name, places in _PLACES.items()}
    facts["authors"] = stated.all(*_PLACES["authors"]) or list(filter(None, listed))
    facts["doi"] = next((match[0] for match in dois if match), None)
    facts["date"] = _iso_date(facts["date"])
    if facts["title"] and not facts["abstract"]:
        facts["abstract"] = stated.first(*_SUMMARIES)
    return {name: value for name, value in facts.items() if value}


def _iso_date(text: str) -> str:
    """2020/9/1 as 2020-09-01, no more exact than it was given. Other forms stay as they are."""
    match = _NUMERIC_DATE.match(text)
    return "-".join(part.zfill(2) for part in match.groups() if part) if match else text
