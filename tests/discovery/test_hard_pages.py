"""Pages on which the likeliest rows, or their likeliest text, are not the right ones."""

import pytest

from tests.discovery.finding import find, titles_of
from tests.discovery.pieces import ASIDES, HEAT, PEOPLE, TITLES, dump, each, links, old_site, records, site
from tests.discovery.shapes import PLAIN

THREAD = "<li class=thread><h3><a class=title href=/story/{id}>{title}</a></h3><span>{person}</span></li>"
TEASER = "<div class=teaser><h2 class=headline><a href=/story/{id}>{title}</a></h2><p>{summary}</p></div>"
LEAD = "<section class=lead><div><h2 class=headline><a href=/story/{id}>{title}</a></h2></div></section>"

IN_SEVERAL_CONTAINERS = {
    "sticky threads": f"<ol class=sticky>{each(THREAD, stop=3)}</ol>"
    f"<ol class=rest>{each(THREAD, start=3)}</ol>",
    "a top five and the rest": f"<div class=top><ul>{each(PLAIN, stop=5)}</ul></div>"
    f"<div class=more><div><ul>{each(PLAIN, start=5)}</ul></div></div>",
    "a first result apart": f"<main>{each(LEAD, stop=1)}"
    f"<div class=river>{each(TEASER, start=1)}</div></main>",
    "a table folded after ten rows": "".join(
        "<div><div><div><div><table>"
        + each("<tr><td>{other}<td><a href=/story/{id}>{title}</a>", start=start, stop=start + 10)
        + "</table></div></div></div></div>"
        for start in (0, 10)
    ),
    "a table for each section": "".join(
        f"<div><h2>Part {start}</h2><table class=notices><tbody>"
        + each(f"<tr><td><a href=/{name}/{{id}}>{{title}}</a><td>{{person}}", start=start, stop=start + 5)
        + "</table></div>"
        for start, name in ((0, "roads"), (5, "schools"), (10, "parks"), (15, "works"))
    ),
}


@pytest.mark.parametrize("examples", [(), TITLES[:1], TITLES[-1:]], ids=["unaided", "first", "last"])
@pytest.mark.parametrize("shape", IN_SEVERAL_CONTAINERS)
def test_a_list_in_several_containers_is_read_whole(shape, examples):
    finding = find(site(IN_SEVERAL_CONTAINERS[shape]), *examples)
    assert titles_of(finding) == TITLES, finding.keys


SLIDER = f"<div class=slider>{links(ASIDES[:6], '<div><h2><a href=/x/{0}>{1}</a></h2></div>')}</div>"
WORDS = "".join(
    f"<div class=post><a href=/story/{number}>"
    f"{''.join(f'<span>{word} </span>' for word in title.split())}</a></div>"
    for number, title in enumerate(TITLES)
)
BESIDE_DECOYS = {
    "data in a script": f"<script>window.state = {dump({'results': records()})}</script>",
    "a tbody for each row": "<table>"
    + each("<tbody><tr><th><a href=/story/{id}>{title}</a><td>{person}</tbody>")
    + "</table>",
    "rows with no links": "<table>"
    + each("<tr><td><p>{title}<br>Case {id}<br>Judge: {person}</p><td>{summary}")
    + "</table>",
    "a company before the job": each(
        "<div class=job><a class=company href=/firm/{rank}>{person} Holdings Limited</a>"
        "<a href=/story/{id}>{title}</a></div>"
    ),
    "rows that are left open": "<dl>"
    + each("<dd><h3><a href=/story/{id}>{title}</a></h3><div>{person}</div>"),
    "a span for each word": WORDS,
}


@pytest.mark.parametrize("shape", BESIDE_DECOYS)
def test_the_list_and_its_titles_are_told_from_decoys(shape):
    finding = find(old_site(SLIDER + BESIDE_DECOYS[shape]))
    assert titles_of(finding) == TITLES, finding.keys


def test_a_job_is_not_named_by_its_company():
    jobs = [
        {"company_name": f"{person} Holdings", "job_name": TITLES[number % 7], "href": f"/job/{number}"}
        for number, person in enumerate(PEOPLE)
    ]
    assert titles_of(find(dump(jobs))) == [job["job_name"] for job in jobs]


def test_rows_that_share_a_title_are_all_kept():
    names = [name for name in ("Heron", "Kestrel", "Plover", "Wren") for _ in range(4)]
    row = "<div class=item><h3><a href=/shop/{id}?colour={rank}>{title}</a></h3><b>£{heat}</b></div>"
    assert titles_of(find(site(each(row, names)))) == names


def test_a_pinned_first_row_stays():
    rows = records()
    rows[0]["isTop"] = True
    assert titles_of(find(dump(rows))) == TITLES


def test_a_link_in_embedded_json_loses_its_entities():
    rows = [{"title": title, "url": f"/s?id={number}&amp;times=2"} for number, title in enumerate(TITLES)]
    finding = find(f"<html><script>var list = {dump(rows)}</script>")
    assert finding.entries[1].url == "http://localhost/s?id=1&times=2"


@pytest.mark.parametrize(("title", "heat"), [("kw", "pv"), ("a", "b")])
def test_a_state_whose_keys_say_nothing_and_whose_titles_are_alike(title, heat):
    rows = [{title: f"话题{number}", heat: count} for number, count in enumerate(HEAT)]
    finding = find(f"<html><div id=app></div><script>window.S = {dump({'d': {'l': rows}})}</script>")
    assert [(entry.title, entry.heat) for entry in finding.entries] == [
        (row[title], row[heat]) for row in rows
    ]


@pytest.mark.parametrize(
    "cell",
    ["<td>{heat} 元", "<td><i>€</i><b>{heat}</b>", "<td class=cost>{heat}", "<td>#{heat}", "<td>88{heat:04}"],
)
def test_a_falling_id_or_price_is_not_heat(cell):
    finding = find(site("<table>" + each("<tr><td><a href=/story/{id}>{title}</a>" + cell) + "</table>"))
    assert "heat" not in finding.keys["fields"]


def test_heat_is_read_from_its_own_cell_even_if_no_title_has_a_number():
    titles = [
        "台风逼近，轮渡停航",
        "海鸥队加时绝杀夺冠",
        "图书馆的橘猫要退休了",
        "热气球节推迟了",
        "跨海大桥今日通车",
    ]
    rows = (
        f"<tr><td><a href=/story/{n}>{title}</a><td>{15 - 2 * n}.2 万热度" for n, title in enumerate(titles)
    )
    assert find(site(f"<table class=posts>{''.join(rows)}</table>")).keys["fields"]["heat"].startswith("td")


def test_a_button_deep_in_a_row_is_not_taken_for_its_link():
    button = "<div class=vote>" * 6 + "<a href=#login></a>" + "</div>" * 6
    row = f"<div class=story><div class=data>{button}<h2><a href=/story/{{id}}>{{title}}</a></h2></div></div>"
    assert find(site(each(row))).entries[1].url == "http://localhost/story/7038"


# A thread as django-machina lays it out: the link and its byline share a cell that is named as a title.
FORUM_ROW = """<div class="row"><div class="topic-name"><table><tr><td class="topic-name">
<a class="topic-name-link" href="/forum/talk-1/topic/t-{0}/">{1}</a>
<div><div class="topic-created">By: <a href="/member/1/">fan</a> on Jan. 2, 2027, 3 p.m.</div></div>
</table></div><div class="topic-count">0</div>
<div class="topic-last-post">By: <a href="/member/1/">fan</a></div></div>"""


@pytest.mark.parametrize("has_example", [False, True])
@pytest.mark.parametrize("title", ["1月{}日 比赛录像", "Game 2027-01-{:02}", "Thread {}"])
def test_threads_that_differ_in_only_a_date_or_a_number_are_a_list(title, has_example):
    titles = [title.format(day) for day in range(1, 9)]
    page = site(f"<div class=card-body>{''.join(FORUM_ROW.format(*row) for row in enumerate(titles))}</div>")
    assert titles_of(find(page, *titles[:has_example])) == titles
