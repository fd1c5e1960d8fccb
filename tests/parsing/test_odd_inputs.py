"""Responses that were once misread without a word."""

import pytest

from tests.lists.support import entries, extraction, titles

LINKS = "rows: li\nfields: {title: a, url: 'a::attr(href)'}"
FEED = "format: feed"


def rss(*items):
    return f"<rss><channel>{''.join(f'<item>{item}</item>' for item in items)}</channel></rss>"


@pytest.mark.parametrize(
    "page",
    [
        "<html><body><li><a href=/1>A</a></li></body></html>\n<li><a href=/2>B</a></li>",
        "<html><li><a href=/1>A</a></li></html><!-- x --><html><body><li><a href=/2>B</a></li></html>",
        "<ul><li><a href=/1>A<li><a href=/2>B</ul>",
    ],
)
def test_broken_html_is_read_as_a_browser_reads_it(page):
    assert titles(LINKS, page) == ["A", "B"]


def test_mended_html_keeps_its_scripts_and_gains_no_tbody():
    page = "<table><tr><td>A</table><script>'</html>'</script></html><table><tr><td>B</table>"
    assert titles("rows: table > tr, script\nfields: {title: .}", page) == ["A", "'</html>'", "B"]
    assert titles("rows: li\nfields: {title: .}", "<ul><li><span>A<li><b>B<li>C</ul>") == ["A", "B", "C"]


@pytest.mark.parametrize(
    "title",
    [
        "<ruby>大雪<rt>おおゆき</rt></ruby>で",
        "<ruby>大雪<rp>(</rp><rt><i>おお</i>ゆき</rt><rp>)</rp></ruby>で",
        "<svg><title>icon</title></svg>大雪<style>a {}</style>で",
    ],
)
def test_what_a_reader_does_not_take_for_the_title_is_left_out(title):
    assert titles(LINKS, f"<li><a href=/1>{title}</a></li>") == ["大雪で"]


@pytest.mark.parametrize(
    ("item", "keys"),
    [
        ("<title>Post {0}</title><link>http://h/{0}</link><guid>http://h/?p=</guid>", "http://h/{}"),
        ("<title>Post {0}</title><link>http://h/</link>", "Post {}"),
        ("<title>Post {0}</title><link>http://h/</link><guid>http://h/</guid>", "Post {}"),
        ("<title>Post {0}</title><guid>0</guid>", "Post {}"),
    ],
)
def test_different_items_with_one_default_key_are_all_kept(item, keys):
    found = entries(FEED, rss(*(item.format(number) for number in (1, 2, 1, 3))))
    assert [entry.key for entry in found] == [keys.format(number) for number in (1, 2, 3)]


def test_one_thing_shown_twice_stays_one_entry():
    page = "<li><a href=/1>The harbour reopens today</a></li><li><a href=/1>The harbour re…</a></li>"
    assert titles(LINKS, page) == ["The harbour reopens today"]


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Fun &#55357;&#56841;", "Fun 😉"),
        ("Fun &#xD83D;&#xDE09;", "Fun 😉"),
        ("Fun &#55357; &#99999999;", "Fun � �"),
        ("F&#0;u&#x1B;n &#60;", "Fun <"),
        ("&lt;/monolith&gt;", "</monolith>"),
        ("After &lt;/div&gt; comes &lt;img&gt;", "After </div> comes <img>"),
        ("&lt;b&gt;Bold&lt;/b&gt; move", "Bold move"),
    ],
)
def test_a_feeds_title_is_read_as_meant_and_spoils_no_other(written, title):
    assert titles(FEED, rss(f"<title>{written}</title>", "<title>Next</title>")) == [title, "Next"]


@pytest.mark.parametrize(
    "other",
    [
        '<link rel="enclosure" type="image/jpeg">http://h/a.jpg</link>',
        '<link rel="replies">http://h/comments</link>',
        '<link rel="alternate" type="application/pdf" href="http://h/a.pdf"/>',
    ],
)
def test_an_items_link_is_the_one_to_its_page(other):
    feed = f'<feed><entry><title>A</title>{other}<link type="text/html" href="http://h/a"/></entry></feed>'
    assert entries(FEED, feed)[0].url == "http://h/a"


@pytest.mark.parametrize(
    ("text", "heat"),
    [
        ("조회수 23억회", 2_300_000_000),
        ("1.2만회", 12_000),
        ("4,2 Mio. Aufrufe", 4_200_000),
        ("1,5 Mrd. Aufrufe", 1_500_000_000),
        ("3,4 тыс. просмотров", 3400),
        ("12 mil visualizaciones", 12_000),
        ("2.5 lakh views", 250_000),
        ("12 miles", 12),
        ("4.5 stars", 4.5),
        ("9.1分", 9.1),
        ("23회", 23),
        ("4,2 Xyz. Aufrufe", None),
        ("4 Xyz. Aufrufe", None),
        ("1.5 ล้าน", None),
        ("12Q", None),
    ],
)
def test_a_unit_is_applied_or_else_warned_of(text, heat):
    found = extraction("rows: li\nfields: {title: a, heat: b}", f"<li><a>clip</a><b>{text}</b></li>")
    assert found.entries[0].heat == heat
    assert ["unit is unknown" in warning.advice for warning in found.warnings] == [True] * (heat is None)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("t,n\na,1\nb,2\nTotal,3", ["a", "b"]),
        ('t,n\na,"1,000"\nb,2\n合计,"1,002"', ["a", "b"]),
        ("t,n\na,5\nb,2\nTotal,1", ["a", "b", "Total"]),
        ("```csv\nt,n\na,1\nb,2\n```\n", ["a", "b"]),
    ],
)
def test_a_total_or_a_fence_under_a_csv_is_no_entry(text, found):
    assert titles("format: csv\nfields: {title: t, heat: n}", text) == found


def test_control_codes_are_no_part_of_a_title():
    rows = [{"title": "\x1b[32mTea\x1b[0m"}, {"title": "Rice\0"}]
    assert titles("format: json\nfields: {title: title}", rows) == ["Tea", "Rice"]
