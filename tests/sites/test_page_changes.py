"""What is kept and shown of a page's changes."""

from hypothesis import given
from hypothesis import strategies as st

from hotspider.demo.server import Answer
from hotspider.storage.page_changes import MAX_DIFF, diff, marked_lines
from tests.sites.pages import configure, page


def changed_words(before, after):
    return [
        text for line in marked_lines(diff(before, after)) for text, is_changed in line if is_changed and text
    ]


def test_a_long_diff_keeps_added_lines_and_counts_what_it_leaves_out():
    old, new = ("\n".join(f"{word} {n} {word * 20}" for n in range(500)) for word in ("old", "new"))
    text = diff(old, new)
    assert len(text) <= MAX_DIFF
    assert abs(text.count("\n+new") - text.count("\n-old")) <= 2 < text.count("\n+new")
    assert "more lines removed" in text


def test_a_word_is_found_in_a_huge_line():
    before = " ".join(f"word{n}" for n in range(5000))
    after = before.replace("word20 ", "first ").replace("word4900 ", "second ")
    assert changed_words(before, after) == ["word20", "word4900", "first", "second"]


def test_edits_far_apart_are_both_kept():
    lines = [f"line {n}" for n in range(20_000)]
    edited = ["top", *lines[:15_000], "middle", *lines[15_001:]]
    changed = [line for line in diff("\n".join(lines), "\n".join(edited)).split("\n") if line[0] in "+-"]
    assert changed == ["+top", "-line 15000", "+middle"]


def test_changed_words_are_marked():
    assert changed_words("The fee is 20 euros.", "The fee is 25 euros.") == ["20", "25"]
    assert changed_words("大桥的长度是900米。", "大桥的宽度是900米。") == ["长", "宽"]
    assert changed_words("Nothing alike", "Quite new words") == []


@given(*[st.lists(st.text("ab 大", min_size=1, max_size=4), max_size=12)] * 2)
def test_a_diff_accounts_for_every_line(old, new):
    text = diff("\n".join(old), "\n".join(new))
    removed, added = ([line[1:] for line in text.splitlines() if line[0] == sign] for sign in "-+")
    assert sorted(old + added) == sorted(new + removed)
    assert ["".join(part for part, _ in line) for line in marked_lines(text)] == text.splitlines()


def test_each_edit_and_a_removal_are_in_the_list_of_changes(serve, project):
    site = serve({"/": page("/a", "/b"), "/a": page(text="Fee 1"), "/b": page(text="Last words")})
    configure(project, site)
    for routes in (
        {},
        {"/a": page(text="Fee 2")},
        {"/a": page(text="Fee 3")},
        {"/b": Answer(status=404)},
        {},
    ):
        site.routes |= routes
        project.crawl_here("site")
    removed, edited = project.json("changes")
    assert [(one["gone"], one["diff"]) for one in removed["changes"]] == [(True, "-A page\n-Last words")]
    assert [one["diff"][-6:] for one in edited["changes"]] == ["+Fee 2", "+Fee 3"]
    assert "The page is gone." in project.hotspider("changes").stdout
