"""Each kind of excess, through the real command, in a process whose memory is capped."""

import gzip
import resource
import time
import zlib

from hotspider.demo.server import Answer
from tests.parsing.hazards import LEFT_OPEN, REOPENING
from tests.parsing.pdfs import make_pdf

MEMORY = 2 * 2**30
MEGABYTE = b" " * 2**20
ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
LAUGHS = f'<!DOCTYPE r [<!ENTITY e0 "ha">{ENTITIES}]><r><li>&e10;</li></r>'
FORMATS = {
    "html": "rows: li\nfields: {title: .}",
    "xml": "rows: li\nfields: {title: .}",
    "json": "fields: {title: name}",
    "pdf": "",
}


def inflating_to(megabytes, start=b""):
    packer = zlib.compressobj(1, wbits=31)
    return b"".join([*map(packer.compress, [start, *[MEGABYTE] * megabytes]), packer.flush()])


def endless(chunk, pause=0):
    def chunks():
        while True:
            yield chunk
            time.sleep(pause)

    return lambda hit: Answer(chunks())


def crawl_with_capped_memory(project, spider):
    process = project.start("hotspider", "crawl", spider, "-L", "WARNING")
    resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
    status, log = process.wait(120), process.log.read_text()
    assert status == 0 and "Traceback" not in log, log
    return log


def test_each_excessive_list_is_refused_with_its_reason_and_the_good_one_is_stored(project, serve):
    excesses = {
        "endless": ("html", endless(MEGABYTE), "larger than the limit of 32 MB"),
        "bomb": ("html", Answer(inflating_to(200), headers={"Content-Encoding": "gzip"}), "of 32 MB"),
        "drip": ("html", endless(b" ", 0.1), "did not finish answering within 2 s"),
        "chain": ("html", lambda hit: Answer.redirect(f"{hit.target}x"), "over 10 times"),
        "to_file": ("html", Answer.redirect("file:///nowhere"), "not an http(s) URL"),
        "long_url": ("html", Answer.redirect("/" + "x" * 3000), "URL"),
        "deep_html": ("html", "<div>" * 100_000, "nested too deeply"),
        "deep_json": ("json", "[" * 1_000_000, "nested too deeply"),
        "deep_xml": ("xml", "<li>" * 100_000, "nested too deeply"),
        "laughs": ("xml", LAUGHS, "expands too much"),
        "rows": ("html", "".join(f"<li>{number}" for number in range(200_000)), "10,000"),
        "empty_rows": ("json", "[" + "{}," * 500_000 + "{}]", "more than 500,000 times"),
        "tags": ("html", "<p>x" * 8_000_000, "more than 2,000,000 tags"),
        "reopening": ("html", LEFT_OPEN, "over 1 GB of memory"),
        "long_pdf": ("pdf", make_pdf(*[[]] * 1001), "more than 1,000 pages"),
    }
    for name, (format, route, _) in {**excesses, "good": ("html", "<li>Tea", "")}.items():
        timeout = 2 if name == "drip" else 60
        start = f"url: {serve({'*': route, '/robots.txt': ''}).url}/\ndelay: 0\ntimeout: {timeout}\n"
        project.write(name, f"{start}format: {format}\n{FORMATS[format]}")
    aliases = "".join(f"a{level + 1}: &a{level + 1} [{f'*a{level},' * 10}]\n" for level in range(10))
    project.write("yaml_laughs", "a0: &a0 ha\n" + aliases)
    project.write("yaml_deep", "a: " + "[" * 100_000)

    log = crawl_with_capped_memory(project, "trending")

    messages = {state["name"]: state.get("message") for state in project.db.sources.find()}
    assert {name: messages[name] for name, case in excesses.items() if case[2] not in messages[name]} == {}
    assert "50,000 values" in log and "yaml_deep.yaml:1" in log
    assert project.db.entries.distinct("title") == ["Tea"]


def test_excessive_pages_and_sitemaps_spoil_no_other_page(project, serve):
    pages = {
        "/reopening": REOPENING,
        "/endless": endless(MEGABYTE),
        "/links": "".join(f"<a href=//elsewhere.invalid/{number}></a>" for number in range(50_001)),
        "/good": "Tea",
    }
    site = serve(pages)
    first = f"<urlset><url><loc>{site.url}/good</loc></url>".encode()
    site.routes |= {
        "/": "".join(f"<a href={path}></a>" for path in [*pages, "/" + "x" * 3000, "file:///nowhere"]),
        "/robots.txt": "Sitemap: /bomb.xml\nSitemap: /deep.xml",
        "/bomb.xml": gzip.compress(inflating_to(200, first)),
        "/deep.xml": first + b"<a>" * 100_000,
    }
    project.write("site", f"kind: site\nstart_urls: {site.url}/\ndelay: 0\nconcurrency: 4")

    log = crawl_with_capped_memory(project, "site")

    for words in ("over 1 GB of memory", "has too many links", "more than 100 MiB", "more than 32 deep"):
        assert words in log
    assert {url.removeprefix(site.url) for url in project.db.pages.distinct("url")} == {
        "/",
        "/links",
        "/good",
    }
    assert max(map(len, site.targets())) < 100
