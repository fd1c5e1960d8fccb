"""Pages with several blocks of JSON."""

import json

import pytest

from hotspider.messages import Reply
from hotspider.parsing.rows import Extractor
from tests.lists.support import NOW, URL, source_of, titles

EMBEDDED = """format: json\nembedded: 'script[type="application/ld+json"]'\n"""
RANKING = EMBEDDED + "rows: itemListElement\nfields: {title: name}"
TEAS = [{"@type": "Product", "name": "Green tea"}, {"@type": "Product", "name": "Black tea"}]
LIST = {"@type": "ItemList", "itemListElement": TEAS}
SHOP = {"@type": "Organization", "name": "Tea shop"}
TRAIL = {"@type": "BreadcrumbList", "itemListElement": [{"name": "Home"}, {"name": "Teas"}]}


def page(*blocks):
    texts = (block if isinstance(block, str) else json.dumps(block) for block in blocks)
    return "".join(f'<script type="application/ld+json">{text}</script>' for text in texts)


@pytest.mark.parametrize(
    "blocks",
    [
        [SHOP, LIST],
        [TRAIL, LIST],
        [{"@context": "https://schema.org", "@graph": [SHOP, TRAIL, LIST]}],
        [[SHOP, LIST]],
        [{"@type": "CollectionPage", "mainEntity": LIST}],
        ['{"name": "Broken', "", f"//<![CDATA[\n{json.dumps(LIST)}\n//]]>"],
        [{**LIST, "itemListElement": []}, LIST, {**LIST, "itemListElement": [{"name": "Related"}]}],
    ],
)
def test_the_block_with_the_rows_is_read(blocks):
    assert titles(RANKING, page(*blocks)) == ["Green tea", "Black tea"]


def test_a_trail_does_not_stand_in_for_an_empty_list():
    assert titles(RANKING, page(TRAIL, {**LIST, "itemListElement": []})) == []


def test_each_row_may_have_a_block_of_its_own():
    fields = "fields: {title: name}\n"
    assert titles(EMBEDDED + fields, page(*TEAS)) == ["Green tea", "Black tea"]
    rows = """rows: '[?"@type" == `"Product"`]'"""
    assert titles(EMBEDDED + fields + rows, page(SHOP, *TEAS)) == ["Green tea", "Black tea"]


def test_a_regex_may_match_more_than_once():
    config = "format: json\nembedded: {regex: 'push\\('}\nrows: itemListElement\nfields: {title: name}"
    script = f"<script>data.push({json.dumps(SHOP)}); data.push({json.dumps(LIST)})</script>"
    assert titles(config, script) == ["Green tea", "Black tea"]


def test_a_follow_up_reads_the_block_with_most_of_its_fields():
    follow = EMBEDDED.replace("\n", ", ") + "fields: {brand: name, price: offers.price}"
    source = source_of(f"rows: a\nfields: {{title: ., url: '@href'}}\nfollow: {{{follow}}}")
    extractor = Extractor(source, NOW)
    extractor.add_page(Reply(url=URL, body=b"<a href=/1>One</a>"))
    details = page(SHOP, TRAIL, {**TEAS[0], "offers": {"price": 18}})
    extractor.add_details(extractor.rows[0], Reply(url=URL, body=details.encode()))
    assert extractor.finish().entries[0].extra == {"brand": "Green tea", "price": 18}
