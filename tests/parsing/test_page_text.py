import pytest

from tests.parsing.site_pages import parse, paths

STORY = "The harbour reopened on Monday, after divers had cleared the last of the wreck from its mouth. " * 4


def test_visible_text_has_a_line_for_each_block():
    page = parse("""<title> A\n title </title><style>p {}</style><h1>Head</h1>loose<p>One <b>bo</b>ld
        line&nbsp;here<br>two</p><script>x()</script><ul><li>a<li>b</ul>
        <table><tr><td>1<td>2<tr><td>3</table>
        <pre>x = 1\ny = <i>2</i></pre><div hidden><p>no<script>1</script></div><p style="display:none">no</p>
        <noscript>Turn on JavaScript</noscript><template>no</template><!-- no -->
        <svg><title>no</title></svg>""")
    assert page.title == "A title"
    assert page.text == "Head\nloose\nOne bold line here\ntwo\na\nb\n1 2\n3\nx = 1\ny = 2"


def test_content_served_in_noscript_is_text():
    assert parse(f"<body><noscript><p>{STORY}</p></noscript>").text == STORY.strip()


def test_the_main_article():
    html = (
        f"<html><body><nav><a href=/a>Menu</a></nav><article><p>{STORY}</p></article><footer>Legal</footer>"
    )
    page = parse(html, article=True)
    assert (page.text, paths(page)) == (STORY.strip(), ["/a"])


def test_a_pdf():
    body = (
        b"%PDF-1.1\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n"
        b"2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n"
        b"3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R"
        b"/Resources<</Font<</F1<</Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n"
        b"4 0 obj <</Length 32>> stream\nBT /F1 9 Tf 9 9 Td (Moss) Tj ET\nendstream endobj\n"
        b"trailer\n<</Root 1 0 R>>\n"
    )
    page = parse(body, {"content-type": "application/pdf", "x-robots-tag": "noindex"})
    assert (page.text, page.noindex) == ("Moss", True)


def test_fields():
    page = parse("<title>Shop</title><h1>Tea</h1><b>3 yuan</b>", fields={"title": "h1", "price": "b"})
    assert (page.title, page.extra) == ("Tea", {"price": "3 yuan"})


def test_other_media_types():
    assert parse("a <b>\n c", {"content-type": "text/plain"}).text == "a <b>\n c"
    one, other = (parse(body, {"content-type": "image/png"}) for body in (b"\x89PNG1", b"\x89PNG2"))
    assert one.text == ""
    assert one.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("changes", "template", "is_change"),
    [
        ({}, "<script>t={0}</script><input value={0}><p>Same", False),
        ({}, "<p>Price {}", True),
        ({}, "<title>{}</title>", True),
        ({"within": "main"}, "<main>Same</main>{}", False),
        ({"within": "//main"}, "<main>{}</main>", True),
        ({"within": "main"}, "<p>No main here: {}", True),
        ({"within": "b::attr(title)"}, "<b title={}></b>", True),
        ({"ignore": ".clock"}, "<p>Same <i class=clock>{}</i>", False),
        ({"ignore": ".clock"}, "<p><i class=clock>1</i> {}", True),
        ({"ignore_text": r"\d+ views"}, "<p>Same, {} views", False),
    ],
)
def test_what_counts_as_a_change(changes, template, is_change):
    before, after = (parse(template.format(number), changes=changes) for number in (1, 2))
    assert (before.fingerprint != after.fingerprint) == is_change
    assert (before.compared_text != after.compared_text) == is_change


@pytest.mark.parametrize(
    ("html", "is_shell"),
    [
        ("<div id=app>Loading</div><script src=app.js></script>", True),
        (f"<p>{STORY}<script>document.cookie = 'ok=1'; location.reload()</script>", True),
        (f"<p>{STORY}<script src=stats.js></script>", False),
        ("<p>Short<script type=application/ld+json>{}</script>", False),
        (f"<footer>{STORY}</footer><div id=root></div><script src=app.js></script>", True),
        ("", False),
    ],
)
def test_shells(html, is_shell):
    assert parse(html).looks_like_shell == is_shell
