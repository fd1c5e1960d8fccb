import asyncio

import pytest

from hotspider.content import Content
from hotspider.crawling import page_parser
from hotspider.errors import Cause, SourceError
from hotspider.parsing import page
from hotspider.parsing.hazards import is_hazardous
from tests.parsing.site_pages import SITE, parse, paths, site


def reopening(opening):
    """Each paragraph gets a copy of every <b>."""
    return "<div>" + "".join(map(opening.format, range(4000))) + "</div>" + "<p>x</p>" * 4000


def flood(count):
    return "<p " + " ".join(f"a{number}=1" for number in range(count)) + ">"


HAZARDS = {
    "blocks": "<div>" * 30_000,
    "closed blocks": "<div>" * 20_000 + "</div>" * 20_000,
    "lists": "<li><dd>" * 20_000,
    "formatting": reopening("<B id={}>"),
    "stray end tags": reopening("<b id={}></x>"),
    "one long link": f"<p><a href='/{'x' * 100_000}'></p>" + "<p>x</p>" * 5000,
    "attributes": flood(20_000),
    "many tags": "<p></p>" * 80_000,
}


@pytest.mark.parametrize("name", HAZARDS)
def test_a_hazard_is_found(name):
    assert is_hazardous(HAZARDS[name].encode())


def test_a_long_ordinary_page_is_no_hazard():
    row = '<li><a href="/{0}"><code class="c"><span>x</span></code></a> <a href=/c/{0}><div>y</div></a>'
    state = "<script>" + '{"a": 1}, ' * 20_000 + f"</script><img src='data:,{'x' * 100_000}'>"
    assert not is_hazardous((state + "".join(map(row.format, range(3000)))).encode())


def test_a_harmless_suspect_is_read_whole():
    found = parse("<h1>Top</h1>" + "<br>" * 30_000 + "<a href=/end>End</a>", fields={"head": "h1"})
    assert (found.text, found.extra, paths(found)) == ("Top\nEnd", {"head": "Top"}, ["/end"])


def test_a_slow_page_is_stopped_while_the_event_loop_runs_on(monkeypatch):
    monkeypatch.setattr(page_parser, "MAX_SECONDS", 1)

    async def read():
        parser = page_parser.PageParser(site(), page.AGENT)
        reading = asyncio.create_task(parser.parse(Content(url=SITE, body=flood(70_000).encode())))
        await asyncio.sleep(0)
        assert not reading.done()
        await reading

    with pytest.raises(SourceError) as raised:
        asyncio.run(read())
    assert raised.value.cause is Cause.TIMEOUT
