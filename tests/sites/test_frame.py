from hotspider.parsing.content.frame import Frame
from tests.parsing.content.pages import PARAGRAPHS
from tests.sites.pages import configure, stored

BLURB = "We are a small cooperative of growers, and every purchase helps to keep the old terraces in use."


def learnt(pages):
    frame = Frame()
    for number, markdown in enumerate(pages):
        frame.learn(str(number), markdown)
    return frame


def test_what_most_pages_have_goes_but_facts_code_and_tables_stay():
    own = "# Tea\n\nTea number {}.\n\nOpen\n\n$5.00, in stock\n\n| Size | Small |\n\n```\n" + BLURB + "!\n```"
    pages = [f"{own.format(n)}\n\n## About us\n\n{BLURB} [More](http://a/)" for n in range(6)]
    assert learnt(pages).strip(f"Tea\nOpen\nAbout us\n{BLURB} More", pages[0]) == ("Tea\nOpen", own.format(0))


def test_copies_of_one_page_are_no_frame():
    assert not learnt([f"# Tag {n}\n\n{BLURB}" for n in range(9)]).lines


def test_a_page_that_has_nothing_else_keeps_it():
    frame = learnt([f"Tea {n}\n\n{BLURB}" for n in range(6)])
    assert frame.strip(f"About\n{BLURB}", f"# About\n\n{BLURB}")[0] == f"About\n{BLURB}"


def test_a_crawl_learns_the_frame_and_that_is_no_change(serve, project):
    def article(n):
        body = f"<h1>Day {n}</h1><p>{n}: {PARAGRAPHS[0]}<p>{BLURB}"
        return f"<title>Day {n}</title>{body}<nav><a href=/{n + 1}>Next"

    site = serve({"/": article(0), "/1": article(1)})
    configure(project, site)
    project.crawl_here("site")
    assert BLURB in stored(project, "text")["/1"]
    changed_at = stored(project, "changed_at")

    site.routes |= {f"/{n}": article(n) for n in range(2, 9)}
    project.crawl_here("site")
    assert stored(project, "text")["/1"] == f"Day 1\n1: {PARAGRAPHS[0]}"
    assert [BLURB in markdown for markdown in stored(project, "markdown").values()] == [False] * 9
    assert stored(project, "changed_at").items() >= changed_at.items()
    assert not any(stored(project, "changes").values())
