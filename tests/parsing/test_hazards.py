import asyncio
import resource

import pytest

from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.parsing import confinement, page
from hotspider.parsing.markup import parse_html, parse_xml, strip_tags
from hotspider.sites import page_parser
from tests.parsing.hazards import LEFT_OPEN, REOPENING
from tests.parsing.site_pages import SITE, parse, paths, site


def flood(count):
    return "<p " + " ".join(f"a{number}=1" for number in range(count)) + ">"


HAZARDS = {
    "a site's page": lambda: parse(REOPENING),
    "in UTF-16": lambda: parse(REOPENING.encode("utf-16")),
    "a list's page": lambda: parse_html(LEFT_OPEN),
    "a field": lambda: strip_tags(LEFT_OPEN),
    "a short page": lambda: parse_html("</html>" + REOPENING[:1000] + "<p>x</p>" * 100),
    "attributes": lambda: parse_html(flood(300_000).replace("=1", "='<'")),
    "XML attributes": lambda: parse_xml(flood(300_000).replace("=1", "=''").replace(" a", " n:a") + "</p>"),
}


@pytest.mark.parametrize("name", HAZARDS)
def test_no_markup_passes_the_limits(name, monkeypatch):
    monkeypatch.setattr(confinement, "MAX_SECONDS", 2)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with pytest.raises(SourceError, match=r"more than 2 s|1 GB of memory|expands too much"):
        HAZARDS[name]()
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 3 * before


def test_a_long_list_with_open_rows_is_read_as_a_browser_does():
    assert len(parse_html("<ul>" + "<li><b>Tea</b>" * 60_000).xpath("//ul/li")) == 60_000


def test_a_long_flat_page_is_read_whole():
    found = parse("<h1>Top</h1>" + "<br>" * 30_000 + "<a href=/end>End</a>", fields={"head": "h1"})
    assert (found.text, found.extra, paths(found)) == ("Top\nEnd", {"head": "Top"}, ["/end"])


def test_a_slow_page_is_stopped_while_the_event_loop_runs_on(monkeypatch):
    monkeypatch.setattr(page_parser, "MAX_SECONDS", 1)

    async def read():
        parser = page_parser.PageParser(site(), page.AGENT)
        reading = asyncio.create_task(parser.parse(Reply(url=SITE, body=flood(70_000).encode())))
        await asyncio.sleep(0)
        assert not reading.done()
        await reading

    with pytest.raises(SourceError) as raised:
        asyncio.run(read())
    assert raised.value.cause is Cause.TIMEOUT
