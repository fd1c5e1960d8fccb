"""Lists that never show all their rows at once, or show them in a shadow root or a frame."""

from datetime import UTC, datetime

import pytest

from hotspider.archive.list_records import archived_visits
from hotspider.config.catalogue import parse_source
from hotspider.demo.server import Answer, LocalSite
from hotspider.fetching import runtime
from hotspider.lists.reading import read_list
from hotspider.parsing.rows import extract
from tests.conftest import ROOT

ROWS = """const rows = (from, to) => Array.from({length: to - from}, (_, i) => from + i + 1)
    .map(n => `<li style="height:100px"><a href="/t/${n}">Story ${n}</a></li>`).join("");"""
SCROLL = "{scroll: true, timeout: 90s}"


def app(body, script):
    return f"<!doctype html><meta charset=utf-8><title>Top</title>{body}<script>{ROWS}{script}</script>"


def stories(count, first=1):
    return [f"Story {number}" for number in range(first, count + 1)]


@pytest.fixture
def read(browser):
    def read(site, render="true", more="", fields="{title: a, url: a::attr(href)}"):
        text = f"url: {site.url}/\nrender: {render}\nrows: li\nfields: {fields}\ndelay: 0\n{more}"
        result = runtime.run(read_list(parse_source(text, "top"), browser.fetcher))
        result.entries.sort(key=lambda entry: entry.rank)
        return result

    return read


def whole(result):
    assert result.warnings == []
    return [entry.title for entry in result.entries]


TALL = (
    "<div style='height:3000px;position:relative'><ul id=list style='position:absolute;margin:0'></ul></div>"
)
DRAW = """const draw = () => {
    const first = Math.min(20, Math.floor(scrollY / 100));
    list.style.top = first * 100 + "px"; list.innerHTML = rows(first, first + 10) }; draw();"""
RECYCLING = {
    "in the window": app(TALL, DRAW + "onscroll = draw"),
    "only once the scrolling has stopped": app(
        TALL,
        DRAW + "let at = 0; onscroll = () => at = Date.now();"
        "setInterval(() => { if (at && Date.now() - at > 120) { at = 0; draw() } }, 20)",
    ),
    "with a pool of elements that it moves": app(
        "<ul id=pane style='height:600px;overflow:auto'>"
        "<div id=list style='height:3000px;position:relative'>",
        """list.innerHTML = rows(0, 8);
        (pane.onscroll = () => { const first = Math.min(22, Math.floor(pane.scrollTop / 100));
            for (let n = first; n < first + 8; n++) { const row = list.children[n % 8];
                row.style.cssText = `position:absolute;height:100px;transform:translateY(${n * 100}px)`;
                row.firstChild.href = `/t/${n + 1}`;
                row.firstChild.firstChild.data = `Story ${n + 1}` } })()""",
    ),
    "loading more and dropping the oldest": app(
        "<ul id=list style='margin:0'></ul>",
        """let count = 10; const draw = () => { const first = Math.max(0, count - 15);
            list.style.paddingTop = first * 100 + "px"; list.innerHTML = rows(first, count) }; draw();
        onscroll = () => {
            if (count < 30 && scrollY + innerHeight > count * 100 - 20) { count += 10; draw() } }""",
    ),
}


@pytest.mark.parametrize("kind", RECYCLING)
def test_a_list_that_recycles_its_rows_is_whole_and_in_order(read, serve, kind):
    assert whole(read(serve({"/": RECYCLING[kind]}), SCROLL)) == stories(30)


REACT = """const h = React.createElement;
    const Row = ({index, style, isScrolling}) =>
        h("li", {style}, isScrolling ? "…" : h("a", {href: `/t/${index}`}, titles[index]));
    ReactDOM.createRoot(root).render(h(ReactWindow.FixedSizeList,
        {height: 600, itemCount: titles.length, itemSize: 30, useIsScrolling: true}, Row))"""
VUE = """new Vue({el: "#root", data: {titles}, components: {Pool: VueVirtualScroller.RecycleScroller},
    template: `<Pool style="height: 500px" :items="titles" :item-size="32" v-slot="{item, index}">
        <li><a :href="'/t/' + index">{{ item }}</a></li></Pool>`})"""
LIBRARIES = {
    REACT: [
        "react/umd/react.production.min.js",
        "react-dom/umd/react-dom.production.min.js",
        "react-window/dist/index-prod.umd.js",
    ],
    VUE: [
        "vue/dist/vue.min.js",
        "vue-virtual-scroller/dist/vue-virtual-scroller.min.js",
        "vue-virtual-scroller/dist/vue-virtual-scroller.css",
    ],
}


@pytest.mark.parametrize("script", LIBRARIES, ids=["react-window", "vue-virtual-scroller"])
def test_an_app_built_with_a_real_library(read, serve, script):
    site, body = serve({"/api": Answer.json(stories(80))}), "<div id=root></div>"
    for path in LIBRARIES[script]:
        is_css, code = path.endswith(".css"), (ROOT / "tests/clients/node_modules" / path).read_bytes()
        site.routes[f"/{path}"] = Answer(code, type="text/css" if is_css else "text/javascript")
        body += f"<link rel=stylesheet href=/{path}>" if is_css else f"<script src=/{path}></script>"
    site.routes["/"] = app(body, f"fetch('/api').then(reply => reply.json()).then(titles => {{ {script} }})")
    assert whole(read(site, SCROLL)) == stories(80)


def paged(at_end, draw="list.innerHTML = rows(shown, shown += 10)", button="<button id=next>Next</button>"):
    script = f"let shown = 0; (next.onclick = () => {{ {draw}; if (shown == 30) {{ {at_end} }} }})()"
    return app(f"<ul id=list></ul>{button}", script)


@pytest.mark.parametrize(
    "page",
    [
        paged("next.remove()"),
        paged("next.disabled = true", button="<button id=next>Suivant</button>"),
        paged("shown = 0"),
        paged(
            "next.onclick = null", "list.innerHTML = rows(shown, shown += 10).replaceAll(/\\/t.\\d+/g, '#')"
        ),
    ],
    ids=["goes", "is disabled", "starts again", "rows without links"],
)
def test_the_pages_behind_a_next_button_are_joined(read, serve, page):
    assert whole(read(serve({"/": page}), "{click: '#next'}")) == stories(30)


def test_a_next_link_that_loads_a_page_keeps_each_pages_own_links(read, serve):
    first = "<li><a href=one>One</a><!-- ad --></li><a id=next href=/older/>Older</a>"
    result = read(serve({"/": first, "/older/": "<li><a href=two>Two</a></li>"}), "{click: '#next'}")
    assert [entry.url.split("/", 3)[3] for entry in result.entries] == ["one", "older/two"]


def test_rows_that_stand_around_every_page_keep_their_places(read, serve):
    draw = "list.innerHTML = `<li><a href=/p>Pinned</a>${rows(shown, shown += 10)}<li><a href=/a>All</a>`"
    result = read(serve({"/": paged("next.remove()", draw)}), "{click: '#next'}")
    assert whole(result) == ["Pinned", *stories(30), "All"]


def test_a_row_that_says_loading_is_not_kept(read, serve):
    draw = "list.innerHTML = rows(0, shown += 10) + (shown < 30 ? '<li>Loading…</li>' : '')"
    result = read(serve({"/": paged("next.remove()", draw)}), "{click: '#next'}", fields="{title: .}")
    assert whole(result) == stories(30)


@pytest.mark.parametrize("most", [1, 10])
def test_a_tab_chooses_the_list_and_is_no_second_page(read, serve, most):
    script = "list.innerHTML = rows(0, 5); week.onclick = () => list.innerHTML = rows(3, 9)"
    site = serve({"/": app("<button id=week>This week</button><ul id=list></ul>", script)})
    assert whole(read(site, f"{{click: '#week', max_clicks: {most}}}")) == stories(9, first=4)


ENDLESS = app(
    "<ul id=list></ul>",
    """let count = 0; (onscroll = () => {
        if (scrollY + innerHeight > count * 100 - 20) list.innerHTML = rows(0, count += 10) })()""",
)


@pytest.mark.parametrize(
    ("page", "render", "key"),
    [
        (paged("next.remove()"), "{click: '#next', max_clicks: 1}", "max_clicks"),
        (ENDLESS, "{scroll: true, max_scrolls: 2}", "max_scrolls"),
        (ENDLESS, "{scroll: true, max_scrolls: 999, timeout: 8s}", "timeout"),
    ],
    ids=["clicks", "scrolls", "time"],
)
def test_a_limit_that_stops_the_reading_is_told(read, serve, page, render, key):
    result = read(serve({"/": page}), render)
    assert [f"stopped at `{key}`" in warning.message for warning in result.warnings] == [True]
    assert [entry.title for entry in result.entries] == stories(len(result.entries))


def test_a_page_of_rows_that_the_site_fails_to_give_is_told(read, serve):
    page = app("<ul id=list></ul><b>More</b>", "list.innerHTML = rows(0, 5); onclick = () => fetch('/more')")
    (warning,) = read(serve({"/": page, "/more": Answer(status=503)}), "{click: b}").warnings
    assert "failed when its page asked for more rows" in warning.message


def test_a_limit_that_is_just_enough_is_not_told(read, serve):
    assert whole(read(serve({"/": paged("next.remove()")}), "{click: '#next', max_clicks: 2}")) == stories(30)
    assert whole(read(serve({"/": ENDLESS}), SCROLL, "limit: 25")) == stories(25)


def test_a_list_that_was_cut_short_is_degraded_and_its_archive_gives_the_same_rows(project, serve):
    site = serve({"/": paged("next.remove()")})
    keys = "rows: li\nfields: {title: a}\ndelay: 0\nrender: {click: '#next', max_clicks: 1}"
    project.write("top", f"url: {site.url}/\nwarc: {project.folder / 'warc'}\n{keys}")
    assert "max_clicks" in project.crawl_here("top").visits["top"].state.warnings[0].message
    (visit,) = archived_visits(list(project.folder.rglob("*.warc.gz")), print)
    entries = extract(
        parse_source(f"url: {site.url}/\n{keys}", "top"), visit.replies[0][2], visit.read_at
    ).entries
    assert [entry.title for entry in entries] == stories(20)


SHADOWS = {
    "declared": "<x-list><template shadowrootmode=open><li><a href=/1>Story 1</a></li>"
    "<slot></slot></template><li><a href=/2>Story 2</a></li></x-list>",
    "nested, with slots": app(
        "<x-list id=host></x-list>",
        """customElements.define("x-row", class extends HTMLElement { connectedCallback() {
            this.attachShadow({mode: "open"}).innerHTML =
                `<li><a href=/${this.id}><slot></slot></a></li>` } });
        host.attachShadow({mode: "open"}).innerHTML =
            "<x-row id=1>Story 1</x-row><x-row id=2>Story 2</x-row>" """,
    ),
    "with its button": app(
        "<x-list id=host></x-list>",
        """const root = host.attachShadow({mode: "open"});
        root.innerHTML = rows(0, 1) + "<button>Next</button>";
        root.lastChild.onclick = () => root.innerHTML = rows(1, 2)""",
    ),
}


@pytest.mark.parametrize("kind", SHADOWS)
def test_open_shadow_roots_are_read(read, serve, kind):
    assert whole(read(serve({"/": SHADOWS[kind]}), "{wait_for: li a, click: button}")) == stories(2)


@pytest.mark.parametrize(
    "page",
    [
        "<iframe src=/in/list></iframe>",
        "<iframe sandbox=allow-scripts src=/in/moved></iframe>",
        "<frameset cols='*'><frame src=/in/outer></frameset>",
    ],
)
def test_frames_of_the_site_are_read_with_their_own_links(read, serve, page):
    routes = {
        "/in/list": "<body><script src=draw.js></script>",
        "/in/draw.js": Answer("document.write('<li><a href=one>One</a></li>')", type="text/javascript"),
        "/in/moved": Answer.redirect("/in/list"),
        "/in/outer": "<iframe src=list></iframe>",
    }
    site = serve({"/": page, **routes})
    assert [entry.url for entry in read(site, "{wait_for: li}").entries] == [f"{site.url}/in/one"]


def test_a_frame_from_another_origin_of_the_site_is_clicked_and_other_frames_are_left(read, serve):
    site, stranger = serve({"/hidden": "<li><a>Hidden</a>"}), serve({"/": "<li><a>Advert</a>"})
    sibling = LocalSite({"/": paged("next.remove()")}, site.server_address[0])
    frames = f"<iframe src={sibling.url}></iframe><iframe src={stranger.url}></iframe>"
    site.routes["/"] = f"{frames}<iframe hidden src=/hidden></iframe><iframe src=/missing></iframe>"
    try:
        assert (whole(read(site, "{click: '#next'}")), stranger.hits) == (stories(30), [])
    finally:
        sibling.close()


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("Asia/Shanghai", "time.toLocaleString('sv')"),
        ("America/New_York", "time.toLocaleString('en-US', {dateStyle: 'long', timeStyle: 'short'})"),
        ("Asia/Kolkata", "`2026-03-${time.getDate()} ${time.getHours()}:${time.getMinutes()}`"),
        ("UTC", "new Intl.DateTimeFormat('sv', {dateStyle: 'short', timeStyle: 'medium'}).format(time)"),
    ],
)
def test_the_browser_is_in_the_sources_zone(read, serve, zone, shown):
    script = f"const time = new Date('2026-03-10T02:00:00Z'); stamp.textContent = {shown}"
    site = serve({"/": app("<li><a>Tea</a><time id=stamp></time></li>", script)})
    (entry,) = read(site, more=f"timezone: {zone}", fields="{title: a, published: time}").entries
    assert entry.published == datetime(2026, 3, 10, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("header", "shown"), [("de-DE,de;q=0.9", "de-DE 1.234,5"), ("zh_CN", "zh-CN 1,234.5")]
)
def test_the_browser_speaks_the_sources_language(read, serve, header, shown):
    script = "title.textContent = `${navigator.language} ${(1234.5).toLocaleString()}`"
    site = serve({"/": app("<li><a id=title></a></li>", script)})
    assert whole(read(site, more=f"headers: {{Accept-Language: '{header}'}}")) == [shown]
