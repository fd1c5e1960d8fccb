import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotspider.messages import Reply
from hotspider.parsing.html_tree import MARKS
from hotspider.parsing.page import ReadingRules, parse_trusted, read_content
from tests.parsing.content.pages import PARAGRAPHS, STORY, framed, links
from tests.parsing.pdfs import make_pdf
from tests.parsing.site_pages import parse, paths, site


def test_an_article_is_kept_without_what_is_around_it():
    page = parse(framed(STORY))
    assert page.text.splitlines() == ["Harbour reopens", *PARAGRAPHS]
    assert page.markdown == "\n\n".join(["# Harbour reopens", *PARAGRAPHS])
    assert "/Legal/3" in paths(page)
    assert "Legal number 3" in page.whole_text


def test_all_the_text_can_be_kept():
    page = parse(framed(STORY), article=False)
    assert page.text == page.whole_text
    assert "- [Legal number 3](https://example.org/Legal/3)" in page.markdown


def test_a_reply_of_no_site_is_read_alike():
    content = read_content(Reply(url="https://example.org/", body=framed(STORY).encode()))
    assert (content.title, content.text) == ("Harbour reopens", parse(framed(STORY)).text)


def test_links_are_found_on_a_page_whose_address_is_as_it_was_typed():
    content = read_content(Reply(url="https://Example.org", body=b"<a href=tea>Tea</a> <a href=/b>Bun</a>"))
    assert content.markdown == "[Tea](https://example.org/tea) [Bun](https://example.org/b)"


def test_a_chinese_article():
    text = (
        "港口于周一重新开放，潜水员已经清除了入口处最后一批残骸。渔民表示，封港使他们损失了三分之一的捕捞季。"
    )
    paragraphs = [f"第{number}天，{text * 2}" for number in "一二三四"]
    page = parse(framed("".join(f"<p>{one}</p>" for one in paragraphs), "港口重新开放"))
    assert page.text.splitlines() == ["港口重新开放", *paragraphs]


@pytest.mark.parametrize("more", ["", STORY])
@pytest.mark.parametrize("facts", [["$49.99", "Sold out"], ["￥199", "缺货"], ["Status: closed"]])
def test_a_price_or_status_stays(facts, more):
    lines = parse(framed("".join(f"<div>{fact}</div>" for fact in facts) + more, "Kettle")).text.splitlines()
    assert lines[: len(facts) + 1] == ["Kettle", *facts]
    assert "Recent posts" not in lines


def test_a_notice_and_a_list_of_links_are_content():
    assert parse(framed("<p>Closed</p>", "Pool")).text == "Pool\nClosed"
    text = parse(framed(links("Report", 60), "Reports")).text
    assert text.splitlines() == ["Reports", *(f"Report number {n}" for n in range(60))]


def test_an_essay_is_kept_whole_without_the_links_around_it():
    essay = f"<h1>Harbour</h1>{STORY}<p>See the <a href=/map>map</a>.<div class=share>Share this</div>{STORY}"
    page = parse(f"<a href=/>Home</a> | <a href=/all>Essays</a>{essay}<p>May 2020{links('Essay', 5)}")
    assert page.text.splitlines() == ["Harbour", *PARAGRAPHS, "See the map.", *PARAGRAPHS, "May 2020"]


def test_a_manuals_note_is_content():
    note = "<aside class=sidebar><p class=sidebar-title>Example<pre>open()</pre></aside>"
    page = parse(
        f"<nav>{links('Chapter', 60)}</nav><main><section><h1>Files</h1>{note}{STORY}</section></main>"
    )
    assert page.text.splitlines() == ["Files", "Example", "open()", *PARAGRAPHS]


def test_a_short_page_among_long_menus_is_kept_without_its_footer():
    frame = f"<nav>{links('Chapter', 60)}</nav><div class=footer>{PARAGRAPHS[0]}</div>"
    assert parse(f"<main><h1>Moved</h1><p>See the index.</main>{frame}").text == "Moved\nSee the index."


def test_a_link_that_is_taken_out_leaves_one_space():
    assert parse("<p>Tea <a href=#tea>¶</a> and cake").text == "Tea and cake"


def test_a_closed_tab_is_content_but_a_hidden_notice_is_not():
    page = parse("""<h1>Plans</h1><div role=tabpanel><p>Basic costs 5.</div>
        <div role=tabpanel hidden><p>Pro costs 12.</div><div hidden>Your session has expired.</div>
        <button aria-controls=a>Refunds?</button><p id=a style="display:none">Yes.</p>
        <button aria-controls=b>Join</button><div id=b role=dialog hidden>Thank you!</div>""")
    assert page.text == "Plans\nBasic costs 5.\nPro costs 12.\nRefunds?\nYes.\nJoin"


def test_a_short_post_is_kept_without_its_comment_form():
    form = "<div id=comments><h3>Leave a Reply</h3><form><p>Your address will not be published.</form></div>"
    page = parse(framed(f"<div class=entry-content><p>Closed today.</div><p>by<p>Ann Lee</p>{form}", "Pool"))
    assert (page.text, page.author) == ("Pool\nClosed today.", "Ann Lee")


def test_a_word_of_a_pdf_that_is_broken_over_lines_is_whole():
    pdf = make_pdf(["The inter-", "national board is well-", "known, and known well"])
    page = parse(pdf, {"content-type": "application/pdf"})
    assert page.text == "The international board is well-known, and known well"


@pytest.mark.parametrize("story", ["", STORY])
def test_a_price_in_a_box_at_the_side_stays(story):
    page = parse(f"<h1>Kettle</h1>{story}<aside><p>$49.99<p>Sold out</aside><footer>Post is free over $50")
    assert page.text.endswith("$49.99\nSold out")


_TAGS = "div p a b code pre table tr td th li ul ol h1 h2 br img button main aside select time blockquote sup"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=True))
def test_the_content_of_any_markup_is_part_of_what_is_seen(chance):
    attributes = ["", "", " class=entry-content", " href=/a", " hidden", " rowspan=2", " class=menu"]
    pieces = [f"<{tag}{more}>" for tag in _TAGS.split() for more in attributes]
    pieces += [f"</{tag}>" for tag in _TAGS.split()] * 5 + ["Tea, $5. ", " ", PARAGRAPHS[0]] * 30
    html = "".join(chance.choices(pieces, k=chance.choice([5, 40, 400])))
    page = parse_trusted(Reply(url="https://example.org/", body=html.encode()), ReadingRules.of(site()))
    assert set(page.text.splitlines()) <= set(page.whole_text.splitlines())
    assert bool(page.text) == bool(page.whole_text)
    assert not set(MARKS) & set(page.markdown + page.whole_text)
