import threading

from hotspider.demo.server import Answer
from tests.fetching.calls import in_turn
from tests.parsing.pdfs import make_pdf
from tests.sites.pages import configure, page, stored

PDF = Answer(make_pdf(["On hamsters"]), type="application/pdf")


def paper(pdf):
    tags = {"title": "Hamsters", "author": "Lee, Ann", "doi": "10.1000/1", "pdf_url": pdf}
    head = "".join(f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items())
    full = Answer(page(pdf, head=head), headers={"ETag": "1"})
    return lambda hit: Answer(status=304) if "if-none-match" in hit.headers else full


def test_a_paper_is_stored_with_its_pdf_even_if_that_fails_at_first(serve, project):
    site = serve(
        {
            "/": page("/paper", "/other"),
            "/paper": paper("/paper.pdf"),
            "/paper.pdf": in_turn(*[Answer(status=500)] * 3, PDF),
            "/other": paper("/denied.pdf"),
        }
    )
    configure(project, site, scholarly=True, deny="denied")
    project.crawl_here("site")
    assert "HTTP 500" in stored(project, "extra")["/paper"]["pdf_error"]
    for _ in range(2):
        project.crawl_here("site")
    extra = stored(project, "extra")["/paper"]
    assert (extra["title"], extra["doi"], extra["pdf_text"].strip()) == (
        "Hamsters",
        "10.1000/1",
        "On hamsters",
    )
    assert (site.targets().count("/paper.pdf"), site.targets().count("/denied.pdf")) == (4, 0)


def test_a_stuck_pdf_does_not_hold_up_the_stop(serve, project):
    stopped, answered = threading.Event(), threading.Event()

    def stuck(hit):
        stopped.wait(60)
        answered.set()
        return ""

    site = serve({"/": paper("/paper.pdf"), "/paper.pdf": stuck})
    configure(project, site, scholarly=True, timeout=100)
    project.crawl_here("site", until=lambda: "/paper.pdf" in site.targets())
    assert not answered.is_set()
    stopped.set()
    assert stored(project) == {}


def test_article_keeps_the_main_text_and_follows_every_link(serve, project):
    story = "The hamster council met on Tuesday to discuss the state of the wheel. " * 8
    body = f"<html><body><nav><a href=/next>Menu</a></nav><article><p>{story}</p></article></body></html>"
    configure(project, serve({"/": body, "/next": page(text="Short")}), article=True)
    project.crawl_here("site")
    assert stored(project, "text") == {"/": story.strip(), "/next": "Short"}
