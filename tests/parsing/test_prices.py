"""Prices in fields, and in a product's own data."""

import json

import pytest

from hotspider.parsing.content.stated import Stated
from hotspider.parsing.html_tree import HtmlTree
from hotspider.parsing.markup import parse_html
from hotspider.parsing.prices import price_text, read_price, stated_offer


@pytest.mark.parametrize(
    ("markup", "price"),
    [
        ("€ 42<sup>75</sup>", 42.75),
        ("42 <sup>75</sup>", 42.75),
        ("42,<sup>75</sup> €", 42.75),
        ("42<sup>€</sup><sup>75</sup>", 42.75),
        ("42<sup>,75 €</sup>", 42.75),
        ("1.299<sup>00</sup> €", 1299),
        ("<sup>$</sup>1,299<sup>99</sup>", 1299.99),
        ("$42⁷⁵", 42.75),
        ("$42<sup>1</sup>", 42),
        ("$42.50<sup>12</sup>", 42.5),
        ('$<span class="dollars">18</span><span class="cents">49</span>', 18.49),
        ('$<i class="a-price-whole">18<i>.</i></i><i class="a-price-fraction">49</i>', 18.49),
        ("<b>18</b><b>49</b>", 1849),
        ("64, 20 zł", 64.2),
        ("27€ 90", 27.9),
        ("1 027€90", 1027.9),
        ("$1,299.50", 1299.5),
        ("1.299,50 €", 1299.5),
        ("1\u202f299,50\xa0€", 1299.5),
        ("CHF 1'299.–", 1299),
        ("49,- €", 49),
        ("Rs. 1,29,999", 129999),
        ("$.99", 0.99),
        ("￥１２．５", 12.5),
        ("2件 3.5万元", 35000),
        ("$1.2M", 1200000),
        ("-$5.25", -5.25),
        ("−5,25 €", -5.25),
        ("$-5", -5),
        ("Kettle - $5", 5),
        ("$10-$20", 10),
        ("<del>$80.00</del> <ins>$55.00</ins>", 55),
        ("<s>¥399</s> ¥299", 299),
        ('<i style="text-decoration: line-through">80</i> 55', 55),
        ('<i class="price--old">80 €</i><i class="bold">55 €</i>', 55),
        ("<del>$80</del>", 80),
        ("Was $80, now $55", 55),
        ("原价：¥399 现价：¥299", 299),
        ("Save 20% $55", 55),
        ("$5 off: $55", 55),
        ("3 boxes from $27", 27),
        ("2 for 1 $27", 27),
        ("3, 20 and more", 3),
        ("1.200 €", None),
        ("AED 8000 (USD 2179)", 8000),
        ("Now 99¢", 0.99),
        ("5p each", 0.05),
        ("24p video: $500", 500),
        ("12元5角", 12.5),
        ("1万2元", 12000),
        ("售价1万2999元", 12999),
    ],
)
def test_a_price_is_read_as_a_shopper_reads_it(markup, price):
    assert read_price(price_text(parse_html(f"<p>{markup}</p>").find(".//p"))) == price


def linked(*data):
    return "".join(f'<script type="application/ld+json">{json.dumps(one)}</script>' for one in data)


def offer(price, availability="InStock", **more):
    return {
        "price": price,
        "priceCurrency": "EUR",
        "availability": f"https://schema.org/{availability}",
    } | more


def product(*offers, name="Kettle"):
    return {"@type": "Product", "name": name, "offers": list(offers)}


@pytest.mark.parametrize(
    "html",
    [
        linked({"@type": "WebSite"}, {"@graph": [product(offer("39.990"))]}),
        linked(product(offer(20, "SoldOut"), offer(50), offer("39,99"))),
        linked(product(offer(20, url="/k?variant=1"), offer(39.99, url="/k?variant=2"))),
        linked(product(offer(5), name="Cup"), product(offer(39.99))),
        linked({"@type": "ProductGroup", "hasVariant": [product(offer(39.99))]}),
        linked(
            product(
                {
                    "availability": "InStock",
                    "priceSpecification": [offer(60, priceType="https://schema.org/ListPrice"), offer(39.99)],
                }
            )
        ),
        '<div itemscope itemtype="https://schema.org/Product"><b itemprop="price">39,99 €</b>'
        '<meta itemprop=priceCurrency content=EUR><link itemprop=availability href="//schema.org/InStock">',
        '<meta property="product:price:amount" content="39.99"><meta property=og:price:currency content=eur>'
        '<meta property="product:availability" content="in stock">'
        "<script type=application/ld+json>{</script>",
    ],
)
def test_a_product_states_its_offer(html):
    document = HtmlTree(f"<title>Kettle | Shop</title>{html}")
    found = stated_offer(html, document, Stated(document), "http://a.test/k?variant=2")
    assert found == {"price": 39.99, "currency": "EUR", "availability": "in stock"}


def test_a_shelf_of_products_has_no_price():
    html = linked(product(offer(5), name="Cup"), product(offer(9), name="Pot"))
    assert stated_offer(html, HtmlTree(html), Stated(HtmlTree(html)), "http://a.test/") == {}
