"""A made-up town's site."""

import json

from hotspider.demo.server import Answer

NOTICES = [
    "Bin collections move to Thursday over the holidays",
    "Mill Lane School opens its new library",
    "Bridge Street closed for resurfacing",
    "Swimming pool reopens with longer hours",
    "Consultation on the school bus routes",
    "Allotment waiting list is open again",
    "Market traders invited to the spring fair",
    "Street lights to be replaced in Orchard Close",
]
EVENTS = [
    "Carol singing on the green",
    "Repair cafe in the old chapel",
    "Winter walk along the river",
    "Quiz night at the Kings Arms",
    "Seed swap in the church hall",
    "Story time for the under fives",
]
OFFICES = ["Waste", "Education", "Highways", "Leisure"]
STYLE = """
body { margin: 0; font: 15px/1.5 Georgia, serif; color: #222 }
header { padding: 14px 20px; background: #24503f; color: #fff }
header a { margin-right: 16px; color: #cfe }
h1 { margin: 0 }
.page { display: flex; gap: 30px; padding: 0 20px }
main { flex: 1 }
ul { margin: 0; padding: 0; list-style: none }
li { padding: 6px 0; border-bottom: 1px solid #ddd }
main span { margin-left: 10px; color: #777; font-size: 13px }
.page a { color: #24503f }
"""


def notice_board(notices=NOTICES, row="notice", events=EVENTS):
    rows = "".join(
        f'<li class="{row}"><a href="/notices/{len(title)}-{title[:3]}">{title}</a>'
        f'<span class="office">{OFFICES[number % 4]}</span></li>'
        for number, title in enumerate(notices)
    )
    others = "".join(f'<li class="event"><a href="/events/{len(one)}">{one}</a></li>' for one in events)
    return f"""<!doctype html><title>Millbrook notices</title><link rel="stylesheet" href="/town.css">
    <header><h1>Millbrook</h1><a href="/">Home</a><a href="/council">Council</a></header>
    <div class="page"><main><h2>Notices</h2><ul>{rows}</ul></main>
    <div class="coming"><h2>Coming up</h2><ul>{others}</ul></div></div>"""


def routes():
    return {"/notices": notice_board(), "/town.css": Answer(STYLE, type="text/css")}


def config(site):
    return f"url: {site.url}/notices\ndelay: 0\nrows: li.notice\nfields:\n  title: a\n  url: a::attr(href)\n"


def kettle(price="49.99", stated=True, visitors=12):
    """A shop's page. If the price is `stated`, it is in the product's own data too."""
    offer = {"@type": "Offer", "price": price, "priceCurrency": "USD"}
    product = {"@context": "https://schema.org", "@type": "Product", "name": "Copper kettle", "offers": offer}
    data = f'<script type="application/ld+json">{json.dumps(product)}</script>' if stated else ""
    whole, cents = price.split(".")
    return f"""<!doctype html><title>Copper kettle</title><link rel="stylesheet" href="/town.css">{data}
    <header><h1>Millbrook Hardware</h1><a href="/">Home</a></header>
    <div class="page"><main><h2>Copper kettle</h2><h1 class="cost">${whole}<sup>{cents}</sup></h1>
    <p>It holds two litres, and whistles.</p><p class="tip">Tip of the day: descale it {visitors} times.</p>
    </main><div><h2>Also bought</h2><ul><li>Tea cosy</li><li>Six mugs</li></ul></div></div>"""
