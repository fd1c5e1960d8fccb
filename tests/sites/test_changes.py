"""Which differences between two visits are a change."""

import asyncio
from datetime import UTC, datetime, timedelta
from itertools import chain, count, cycle, repeat

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.messages import Reply
from hotspider.parsing.page import parse_page
from hotspider.sites.comparing import compare
from hotspider.storage.page_changes import PageVersion

START = datetime(2026, 3, 2, 9, 4, tzinfo=UTC)
PROSE = "<main><p>The cooperative picks its leaves each spring, and dries them in the barn.</p></main>"
WORDS = ["Assam", "Bancha", "Ceylon", "Darjeeling", "Earl Grey", "Fujian", "Genmaicha", "Hojicha", "Ilam"]


def changes(*visits, keys="", minutes=15):
    """The changed lines at each visit after the first. A visit is markup, or gives it at each request."""
    source, before, found = parse_source(f"kind: page\nurl: http://a.test/p\n{keys}", "p"), None, []
    for number, visit in enumerate(visits):

        def reply(visit=visit):
            body = f"<title>Tea</title>{PROSE}{visit() if callable(visit) else visit}"
            return Reply(url="http://a.test/p", status=200, headers={}, body=body.encode())

        async def look_again(reply=reply):
            return parse_page(reply(), source)

        page, now = parse_page(first := reply(), source), START + timedelta(minutes=minutes * number)
        before = before or PageVersion(page.compared_text, now)
        judgement = asyncio.run(compare(before, page, first, source, now, look_again))
        found.append([line for line in judgement.diff.splitlines() if line[0] in "+-"])
        before = PageVersion(page.compared_text, now, judgement.noise)
    return found[1:]


def rows(*texts):
    return f"<ul>{''.join(f'<li><a href=/{text}>{text}</a></li>' for text in texts)}</ul>"


def cards(*pairs):
    return (
        "<div>"
        + "".join(f"<div><div>{name}</div><div>{value}</div></div>" for name, value in pairs)
        + "</div>"
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Kettle recall. Posted 1 hour ago", "Kettle recall. Posted 2 hours ago"),
        ("茶叶涨价 5分钟前", "茶叶涨价 1小时前"),
        ("Ann, just now", "Ann, a minute ago"),
        ("Posted 23 hours ago", "Posted yesterday at 9:00"),
        ("Posted 6 days ago", "Posted Feb 23, 2026"),
        ("17:04", "17:19"),
        ("Updated 2026-03-02 03:00:41", "Updated 2026-03-02 03:10:12"),
        ("Today is Monday, March 2", "Today is Tuesday, March 3"),
        ("Sale ends in 2h 13m", "Sale ends in 1h 58m"),
        ("999 views", "1,002 views"),
        ("浏览次数：12", "浏览次数：19"),
        ("<a href=/fees.pdf>Fees</a>", "<a href=/fees.pdf?utm_source=home>Fees</a>"),
        (rows("Taster", "Picker", "Packer"), rows("Packer", "Taster", "Picker")),
        (cards(("Pot", "$5"), ("Cup", "$9")), cards(("Cup", "$9"), ("Pot", "$5"))),
        (f"<h3>Recent Posts</h3>{rows(*WORDS[1:4])}", f"<h3>Recent Posts</h3>{rows(*WORDS[:3])}"),
    ],
)
def test_noise_is_no_change(old, new):
    assert changes(old, new) == [[]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("$49.99, 3 hours ago", "$39.99, 4 hours ago"),
        ("Departs 09:04", "Departs 09:19"),
        ("19:00", "19:30"),
        ("Exam 2026-05-01 09:00:00", "Exam 2026-05-01 14:00:00"),
        ("Updated 2026-03-01", "Updated 2026-03-02"),
        ("Updated 3 days ago", "Updated 5 minutes ago"),
        ("Ships in 3 days", "Ships in 2 days"),
        ("请于15日前报名", "请于20日前报名"),
        ("3 seats", "2 seats"),
        tuple(
            f"<aside class=related><a href=/pot><p>The large pot<p>{one}</a>" for one in ("Sold out", "Soon")
        ),
        ("<a href=/fees-2025.pdf>Fees</a>", "<a href=/fees-2026.pdf>Fees</a>"),
        ("<aside class=related>Closed</aside>", "<aside class=related>Open</aside>"),
        (f"<aside><h3>Notices</h3>{rows('Exam')}</aside>", f"<aside><h3>Notices</h3>{rows('Fees')}</aside>"),
        (cards(("Mail", "Up"), ("Web", "Down")), cards(("Mail", "Down"), ("Web", "Up"))),
        (
            f"<h2>To do</h2>{rows('Roof', 'Door')}<h2>Done</h2>{rows('Gate')}",
            f"<h2>To do</h2>{rows('Roof')}<h2>Done</h2>{rows('Door', 'Gate')}",
        ),
    ],
)
def test_a_change_is_told(old, new):
    assert changes(old, new) != [[]]


def test_a_rotating_line_is_found_by_a_second_look_and_hides_nothing():
    serial = count()

    def page(notice):
        return lambda: f"<p>Tip {next(serial):x}x</p><p>{notice}</p>"

    assert changes(page("Go"), page("Go"), page("Wait"), page("Wait")) == [[], ["-Go", "+Wait"], []]


def test_the_prices_of_rotating_products_are_noise_but_a_live_price_is_not():
    serial = count()

    def shelf():
        return cards(*((f"Pot {(n := next(serial))}b", f"${n}") for _ in range(2)))

    assert changes(shelf, shelf, shelf) == [[], []]
    assert all(changes(*[lambda: f"<p>${next(serial)}</p>"] * 7))


def test_what_differs_at_every_visit_is_learnt_and_is_told_if_it_then_stays():
    found = changes(*(f"<div>{word}</div>" for word in [WORDS[0], *WORDS[:7], *["Recall"] * 4]))
    assert list(map(bool, found[1:9])) == [True] * 3 + [False] * 5
    assert found[9:] == [["+Recall"], []]


def test_a_list_that_grows_at_every_visit_is_never_noise():
    assert all(changes(*(rows(*WORDS[n : n + 3]) for n in range(6, -1, -1))))


@pytest.mark.parametrize("keys", ["never_ignore: .seen", "changes: {within: .seen}"])
def test_a_counter_can_be_asked_for(keys):
    assert changes("<p class=seen>5 views", "<p class=seen>6 views", keys=keys)[0][:2] == [
        "-5 views",
        "+6 views",
    ]


def tips(*texts, minutes=15):
    return changes(*(f"<div class=tip>{text}</div>" for text in texts), minutes=minutes)


def test_a_block_that_a_cache_renews_gives_one_alert():
    assert list(map(bool, tips(*WORDS))) == [True] + [False] * 7


def test_a_price_in_such_a_block_is_told_and_does_not_undo_what_was_learnt():
    assert list(map(bool, tips(*WORDS[:5], "$5", *WORDS[5:])[4:])) == [True, True, False, False, False]


def test_what_only_looked_like_such_a_block_is_all_told_when_it_holds_still():
    assert tips("Soon", "Recall", "Refund", "Soon", "Soon", "Soon") == [
        ["-Soon", "+Recall"],
        [],
        [],
        ["-Recall", "+Refund", "+Soon"],
        [],
    ]
    assert tips("Soon", "Recall", "Refund", "")[-1] != []


@pytest.mark.parametrize(
    ("texts", "minutes"),
    [
        (["Soon", "Soon", "Recall", "Refund"], 15),
        (["Go to hall A", "Go to hall B", "Go to hall C"], 15),
        (["Soon", "Open", "Closed"], 15),
        (["Soon", "Recall", "Refund"], 0.1),
    ],
    ids=["it has held still", "an edit", "a status", "quicker than a cache"],
)
def test_a_second_change_is_told_at_once(texts, minutes):
    assert all(tips(*texts, minutes=minutes)[-2:])


def test_a_restless_line_that_was_seen_before_is_told_if_it_stays_for_long():
    assert [one for one in tips(*WORDS, *[WORDS[5]] * 15)[1:] if one] == [[f"+{WORDS[5]}"]]


def test_a_rotating_line_that_comes_up_again_by_chance_is_no_news():
    def then_another():
        shown = chain(["Bancha"], repeat("Ilam"))
        return lambda: f"<p>{next(shown)}</p>"

    assert changes("<p>Assam</p>", then_another(), then_another(), then_another()) == [[]] * 3


@pytest.mark.parametrize("tail", ["<p>{}</p>", "<a href=/club><p>The club</p><p>{}</p></a>"])
def test_a_notice_in_a_box_is_told_while_its_links_come_and_go(tail):
    visits = enumerate(["", "Recall", "Recall", "Refund", ""])
    box = "<aside><h3>Recent Posts</h3>{}</aside>"
    found = changes(*(box.format(rows(*WORDS[4 - n : 6 - n]) + tail.format(text)) for n, text in visits))
    assert found == [["+Recall"], [], ["-Recall", "+Refund"], ["-Refund"]]


def test_a_row_that_stays_in_a_rotating_list_is_told_in_the_end():
    serial = count()

    def page(*pinned):
        return lambda: rows(*pinned, *(f"x{next(serial):x}x" for _ in range(3)))

    assert [one for one in changes(page(), page(), *[page("Recall")] * 15) if one] == [["+Recall"]]


def test_a_rotating_line_is_learnt_although_its_row_moves():
    def shop(order, tip):
        items = (f"<li>{name}{f'<div class=tip>{tip}</div>' * (name == 'Assam')}</li>" for name in order)
        return f"<ul>{''.join(items)}</ul>"

    tips = ["Boil fresh water", "Warm your pot", "Keep leaves dry", "Pour slowly", "Never add salt", "Sip"]
    assert list(map(bool, changes(*map(shop, cycle([WORDS, [*WORDS[1:], "Assam"]]), tips)))) == [
        True,
        *[False] * 4,
    ]


def test_rows_that_are_dealt_anew_at_every_visit_are_noise_but_one_that_moves_is_not():
    def board(words, cut=4):
        return f"<h2>To do</h2>{rows(*words[:cut])}<h2>Done</h2>{rows(*words[cut:])}"

    assert list(map(bool, changes(*map(board, [WORDS, WORDS[::-1]] * 2)))) == [True, False, False]
    assert all(changes(*(board(WORDS, cut) for cut in range(7, 1, -1))))


def test_a_notice_in_a_box_that_begins_to_rotate_is_learnt():
    box = "<aside class=related><a href=/club><p>The club</p><p>{}</p></a></aside>"
    found = changes(*(box.format(word) for word in ["", *WORDS]), keys="article: false")
    assert found[0] and not any(found[5:])


def test_a_price_among_the_texts_that_rotate_at_every_request_is_noise():
    shown = chain(WORDS[:4], cycle(["Only $5", "Assam"]))
    assert changes(*[lambda: f"<p>{next(shown)}</p>"] * 8) == [[]] * 7


def test_a_steady_line_is_not_taken_for_a_restless_one_that_reads_the_same():
    found = changes(*(f"<h2>Fujian</h2><hr><p>Tea</p><div class=tip>{word}</div>" for word in WORDS))
    assert not any(found[1:])
