import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hotspider.parsing.markup import strip_tags
from tests.parsing.site_pages import parse

DOCS = "https://example.org/docs"
RENDERER = MarkdownIt().enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<h2>Tea<a href=#tea>¶</a></h2><p>One<br>two<br><br>three", "## Tea\n\nOne  \ntwo\n\nthree"),
        ("<h3><div>1. Tea</div></h3>", "### 1. Tea"),
        ("<b>Hot </b>and <em>wet</em>, <del>$5</del> <i></i>", "**Hot** and *wet*, ~~$5~~"),
        ("<b>注意：</b>烫", "注意：烫"),
        ("<ul><li>a<ol start=3><li>b<li>c</ol><li>d</ul>", "- a\n\n  3. b\n  4. c\n- d"),
        ("<ul><li><p>a<p>b</ul>", "- a\n\n  b"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<a href='a (1).html#x'>A</a>", f"[A]({DOCS}/a%20%281%29.html#x)"),
        ("<a href='javascript:x()'>A</a>", "A"),
        ("<a href=a><h2>A</h2><p>B</p></a>", f"## [A]({DOCS}/a)\n\n[B]({DOCS}/a)"),
        (
            "A <img src='data:,' data-src=a.png alt='a [b]'><img src=p width=1>",
            rf"A ![a \[b\]]({DOCS}/a.png)",
        ),
        ("<code>a_*`</code> snake_case _x_", r"`` a_*` `` snake_case \_x\_"),
        ("<pre class=language-py>if a:\n    <b>b</b>\n\n```</pre>", "````py\nif a:\n    b\n\n```\n````"),
        ("<ol><li>Run<pre>a\n b</pre></ol>", "1. Run\n\n   ```\n   a\n    b\n   ```"),
        ("<p>10<sup>3</sup>", "10^3"),
        ("<p>$1,247<sup>99</sup> for 10<sup>12</sup>", "$1,247.99 for 10^12"),
        ("<p><span>€ 199</span><span>00</span>, <span>$</span>145<small>19</small>", "€ 199.00, $145.19"),
        ("<p>199<sup>95</sup> € or $<span>20</span> in 20<span>26</span>", "199.95 € or $20 in 2026"),
        ("<p><span>AI agents</span><span class=more>Automate it</span>", "AI agents Automate it"),
        ("<p>Java<span>Script</span> <span>har</span><span>bour</span>", "JavaScript harbour"),
        ("<pre><span>get</span><span>Name</span></pre>", "```\ngetName\n```"),
        ("<p>$1200 or $3.<span>50</span> or $4.50<span>12</span>", "$1200 or $3.50 or $4.5012"),
        (
            "<table><caption>Teas</caption><tr><th>Tea<th colspan=2>Price<th>Left"
            "<tr><td rowspan=2>a|b<td><td><p>2<td>x<tr><td>3<td>4<td>y</table>",
            "Teas\n\n| Tea | Price |  | Left |\n| --- | --- | --- | --- |\n"
            "| a\\|b |  | 2 | x |\n|  | 3 | 4 | y |",
        ),
        ("<table><tr><td><h1>A</h1><td><p>B</table>", "# A\n\nB"),
    ],
)
def test_markdown(markup, markdown):
    assert parse(markup, article=False).markdown == markdown


def test_code_keeps_its_indentation_in_the_text():
    assert (
        parse("<p>Try<pre><code>def brew():\n    return 1\n</code></pre>").text
        == "Try\ndef brew():\n    return 1"
    )


def test_a_page_cannot_forge_the_marks():
    assert parse("<p>a\x0e9\x0eb&#14;7&#x0E;c&#15;9&#16;d").text == "a9b 7 c 9 d"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\\`*_[]()<>#-+=|~!&. 1a", "amp;", "script"]), max_size=8).map("".join))
def test_words_stay_words(text):
    rendered = RENDERER.render(parse(f"<p>{html.escape(text)}").markdown)
    assert strip_tags(rendered) == " ".join(text.split())
    assert rendered.count("<") in (0, 2)
