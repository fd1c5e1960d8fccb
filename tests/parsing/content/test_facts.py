import json

import pytest

from tests.parsing.content.pages import STORY
from tests.parsing.site_pages import parse


def stating(*things):
    return f"<script type=application/ld+json>{json.dumps({'@graph': things})}</script>"


@pytest.mark.parametrize(
    ("written", "body", "title"),
    [
        ("Tea | The Post", "", "Tea"),
        ("Example - Green tea", "", "Green tea"),
        ("The Post » Tea", "<meta property=og:site_name content='The Post'>", "Tea"),
        ("tea — Brewing — Python 3.11 documentation", "<h1>tea — Brewing</h1>", "tea — Brewing"),
        ("Tea – The Post", "<h1>The Post</h1><h2>Tea</h2>", "Tea"),
        ("港口重新开放_国内新闻_新浪网", "", "港口重新开放"),
        ("Wi-Fi and snake_case", "<h1>Welcome</h1>", "Wi-Fi and snake_case"),
        ("Example", "", "Example"),
        ("Green tea | Guides | Example", "<h1>Green tea | Guides</h1>", "Green tea"),
        ("Green Tea for Sale | Example", "<h1>Green tea</h1>", "Green tea"),
    ],
)
def test_a_title_has_no_site_name(written, body, title):
    assert parse(f"<title>{written}</title>{body}").title == title


@pytest.mark.parametrize(
    ("markup", "published"),
    [
        (
            stating({"@type": "BlogPosting", "datePublished": "2024-03-01T22:00-08:00"}),
            "2024-03-01T22:00-08:00",
        ),
        ("<meta property=article:published_time content=2024-03-01>", "2024-03-01T00:00+08:00"),
        ("<p><time datetime=2024-03-01T10:00Z>Friday</time>", "2024-03-01T10:00+00:00"),
        ("<p>Posted on March 1st, 2024 by Ann", "2024-03-01T00:00+08:00"),
        ("<p>2024年3月1日 18:30 来源：新华社", "2024-03-01T18:30+08:00"),
        ("<meta name=citation_publication_date content='2024 Mar 1'>", "2024-03-01T00:00+08:00"),
        ("<h5><a href=/author/ann>Ann</a></h5><p>1 March 2024", "2024-03-01T00:00+08:00"),
        ("<p>03/04/2024", None),
        ("<p>Updated 1 March 2024", None),
        ("<p>The pool will be closed for repairs from 1 March 2024.", None),
        ("<h2><a href=/a>The first of a list</a></h2><p>1 March 2024", None),
        ("<meta name=date content=1970-01-01><meta name=dc.date content=2024>", None),
    ],
)
def test_published(markup, published):
    moment = parse(f"<title>Tea</title><h1>Tea</h1>{markup}{STORY}", timezone="Asia/Shanghai").published
    assert (moment and moment.isoformat(timespec="minutes")) == published


@pytest.mark.parametrize(
    ("markup", "author"),
    [
        (
            stating({"@type": "Article", "author": [{"@id": "#a"}, "Bo"]}, {"@id": "#a", "name": "Ann"}),
            "Ann, Bo",
        ),
        ("<meta name=author content='Ann Lee'>", "Ann Lee"),
        ("<p>By Ann Lee March 1, 2024", "Ann Lee"),
        ("<p><a rel=author href=/ann>ann</a>", "ann"),
        ("<p>作者：李安 来源：新华社", "李安"),
        ("<meta property=article:author content=https://example.org/ann>", None),
        ("<meta name=author content=Post><meta property=og:site_name content=Post>", None),
        ("<p>By the sea", None),
    ],
)
def test_author(markup, author):
    assert parse(f"<title>Tea</title><h1>Tea</h1>{markup}{STORY}").author == author
