"""What the test pages are made of: titles, records, and the furniture around a list."""

import json
from html import escape

SUBJECTS = ["Harbour council", "A small bakery", "The night train", "Volunteers", "Old observatory"]
DEEDS = ["reopens after the flood", "wins a design prize", "asks for help", "turns ninety"]
TITLES = [f"{subject} {deed}" for deed in DEEDS for subject in SUBJECTS]
CHINESE = [
    f"{who}{what}"
    for what in ("今日开通", "迎来客流高峰", "获奖", "发布新规")
    for who in ("地铁", "老街书店", "滨江公园", "科技馆", "夜市")
]
PEOPLE = [
    f"{first} {last}"
    for first in ("Ana", "Bertrand", "Chiyo", "Dmitri", "Esi")
    for last in ("Alder", "Birch", "Cedar", "Damson")
]
HEAT = [9800 - 431 * number - 37 * (number % 3) for number in range(20)]
MENU = [
    "World",
    "Business",
    "Science",
    "Health",
    "Sport",
    "Travel",
    "Culture",
    "Opinion",
    "Weather",
    "Video",
    "Podcasts",
    "Puzzles",
]
ASIDES = [f"Why {word.lower()} matters more than you were ever told" for word in MENU]


def each(template, titles=TITLES, start=0, stop=None):
    return "".join(
        template.format(
            title=escape(title),
            rank=number + 1,
            id=7001 + number * 37 % 101,
            heat=HEAT[number],
            person=PEOPLE[number],
            other=number * 53 % 47,
            summary=f"{PEOPLE[-number]} reports on what happened next, and what the neighbours made of it.",
        )
        for number, title in list(enumerate(titles))[start:stop]
    )


def links(texts, template="<li><a href='/x/{0}'>{1}</a></li>"):
    return "".join(template.format(*pair) for pair in enumerate(texts))


def site(content, head=""):
    """With a menu, a sidebar and a footer that HTML marks as such."""
    return f"""<!doctype html><html><head><title>The Daily Board</title>{head}</head><body>
    <header><nav><ul>{links(MENU * 3)}</ul></nav></header>{content}
    <aside><h3>Read on</h3><ul>{links(ASIDES)}</ul></aside><footer><ul>{links(ASIDES + MENU)}</ul></footer>"""


def old_site(content):
    """With the same furniture, unmarked."""
    bar = links(MENU, "<a href='/x/{0}'>{1}</a> | ")
    return (
        f"<html><body><div>{bar}</div><div><ul>{links(ASIDES[:5])}</ul></div>{content}<center>{bar}</center>"
    )


def records(titles=TITLES, **keys):
    keys = {"title": "title", "url": "url", "heat": "views", **keys}
    return [
        {
            "rank": number + 1,
            "author": {"name": PEOPLE[number], "url": f"/people/{number}", "likes": number * 53 % 47},
            "summary": f"{PEOPLE[-number]} reports on what happened next.",
            "cover": f"https://cdn.example/{number}.jpg",
            "created": 1_700_000_000 - 977 * number,
            keys["title"]: title,
            keys["url"]: f"/story/{7001 + number * 37 % 101}",
            keys["heat"]: HEAT[number],
        }
        for number, title in enumerate(titles)
    ]


def dump(data):
    return json.dumps(data, ensure_ascii=False)
