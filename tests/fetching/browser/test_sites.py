"""Site crawls with the real browser behind them."""

from tests.fetching.browser.pages import page

FILLER = "<p>" + "Plain words that a server sent. " * 20


def crawl(project, site, render):
    project.write("app", f"kind: site\nstart_urls: [{site.url}/]\ndelay: 0\nconcurrency: 4\nrender: {render}")
    project.crawl_here("app")
    return {each["url"].removeprefix(site.url): each["text"] for each in project.db.pages.find()}


def test_script_links_navigations_and_hash_routes_are_crawled(project, serve):
    links = "<a href=#/a></a><a href=#/b></a><a href=#top></a><a href=/' + 'made></a>"
    script = f"add([location.hash || 'home']); document.body.insertAdjacentHTML('beforeend', '{links}')"
    routes = {"/made": page("add(['made']); location = '/' + 'moved'"), "/moved": "moved"}
    pages = crawl(project, serve({"/": page(script), **routes}), "true")
    assert pages == {"/": "home", "/#/a": "#/a", "/#/b": "#/b", "/made": "made", "/moved": "moved"}


def test_auto_renders_only_the_pages_that_need_it(project, serve):
    home = f"{FILLER}<a href=/app/1>app</a><script src=/counter.js></script>"
    site = serve({"/": home, "/app/1": page("add(['scripted'])")})
    assert crawl(project, site, "auto")["/app/1"] == "scripted"
    assert site.targets() == ["/", "/app/1", "/app/1"]


def test_the_text_and_links_of_shadow_roots_and_frames_are_a_pages_own(project, serve):
    home = """<h1>Guide</h1>
        <tea-card><template shadowrootmode=open><p>Use fresh water.</p></template></tea-card>
        <tea-guide id=guide></tea-guide><iframe srcdoc="<p>Pour slowly.</p>"></iframe><script>
        guide.attachShadow({mode: "open"}).innerHTML =
            '<p>Warm the pot.</p><a href=/steep>Steeping</a>'</script>"""
    pages = crawl(project, serve({"/": home, "/steep": "Three minutes"}), "true")
    assert pages == {
        "/": "Guide\nUse fresh water.\nWarm the pot.\nSteeping\nPour slowly.",
        "/steep": "Three minutes",
    }
