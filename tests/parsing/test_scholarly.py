import json

import pytest

from tests.parsing.site_pages import SITE, parse

FACTS = {
    "title": "Moss & stone",
    "authors": ["A One", "B Two"],
    "doi": "10.5555/moss.1",
    "date": "2026-03-04",
    "abstract": "Moss grows.",
}
CITATION = """<meta name=citation_title content="Moss &amp;amp; stone">
    <meta name=citation_author content="A One">
    <meta name=citation_author content="B Two"><meta name=citation_doi content="10.5555/moss.1">
    <meta name=citation_publication_date content="2026/3/4">
    <meta name=description content="Moss grows.">"""
DUBLIN_CORE = """<meta name=DC.Title content="Moss & stone"><meta name=DC.Creator content="A One">
    <meta name=DC.Creator content="B Two"><meta name=DC.Identifier content=17>
    <meta name=DC.Identifier content="doi:10.5555/moss.1"><meta name=DCTERMS.issued content=2026-03-04>
    <meta name=DCTERMS.abstract content="Moss grows."><script type=application/ld+json>{broken</script>"""
ARTICLE = {
    "@type": ["ScholarlyArticle"],
    "headline": "Moss & stone",
    "author": [{"name": "A One"}, {"givenName": "B", "familyName": "Two"}],
    "sameAs": "https://doi.org/10.5555%2Fmoss.1",
    "datePublished": "2026-03-04T10:00:00Z",
    "abstract": "Moss grows.",
}
JSON_LD = (
    f"<script type=application/ld+json>{json.dumps({'@graph': [{'@type': 'WebSite'}, ARTICLE]})}</script>"
)


@pytest.mark.parametrize("head", [CITATION, DUBLIN_CORE, JSON_LD], ids=["citation", "Dublin Core", "JSON-LD"])
def test_each_vocabulary_gives_the_same_facts(head):
    page = parse(f"<title>Journal</title>{head}", scholarly=True)
    assert (page.title, page.extra, page.pdf_url) == ("Moss & stone", FACTS, None)


@pytest.mark.parametrize(("href", "url"), [("1.pdf", f"{SITE}/docs/1.pdf"), ("file:///1.pdf", None)])
def test_the_linked_pdf(href, url):
    assert parse(f'<meta name=citation_pdf_url content="{href}">', scholarly=True).pdf_url == url


def test_an_ordinary_page_is_no_article():
    assert parse("<title>About</title><meta name=description content=Us>", scholarly=True).extra == {}
