"""CPU time of the parsers, beside Scrapy's own: `python -m benchmarks.parsing [--pages N] [--entries N]`."""

import argparse
import gzip
import random
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.utils.gz import gunzip
from scrapy.utils.sitemap import Sitemap

from hotspider.config.sites import SiteSource
from hotspider.messages import Reply
from hotspider.parsing.page import ReadingRules, parse_trusted
from hotspider.parsing.sitemaps import read_sitemap

DOCS = Path("/usr/share/doc/python3.11/html")
SITE = "http://127.0.0.1"
HEADERS = {"content-type": "text/html; charset=utf-8"}
SITEMAP_SIZE = 50_000


def cpu_time(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def docs_pages(count: int) -> Iterator[Reply]:
    for path in sorted(DOCS.rglob("*.html"))[:count]:
        yield Reply(url=f"{SITE}/{path.relative_to(DOCS)}", body=path.read_bytes(), headers=HEADERS)


def generated_pages(count: int) -> Iterator[Reply]:
    """18 KB and 60 links each."""
    chance = random.Random(0)
    words = [f"word{number}" for number in range(999)]
    for number in range(count):
        links = "".join(f'<li><a href="/p/{chance.randrange(count)}.html">Next</a></li>' for _ in range(60))
        text = "".join(f"<p>{' '.join(chance.choices(words, k=64))}</p>\n" for _ in range(30))
        html = f"<title>Page {number}</title><ul>{links}</ul>{text}"
        yield Reply(url=f"{SITE}/p/{number}.html", body=html.encode(), headers=HEADERS)


def compare_pages(name: str, replies: list[Reply]) -> None:
    rules, extractor = ReadingRules.of(SiteSource(name="site", start_urls=[SITE])), LinkExtractor()
    ours = sum(cpu_time(lambda reply=reply: parse_trusted(reply, rules)) for reply in replies)
    responses = (HtmlResponse(reply.url, body=reply.body, headers=HEADERS) for reply in replies[::5])
    peer = 5 * sum(
        cpu_time(lambda response=response: extractor.extract_links(response)) for response in responses
    )
    print(
        f"{name}: {len(replies)} pages in {ours:.2f} s, {1000 * ours / len(replies):.2f} ms each;"
        f" Scrapy takes {peer / ours:.1f}x that for the links alone (timed on every fifth page)"
    )


def compare_sitemaps(entries: int) -> None:
    entry = "<url><loc>{}/item/{}</loc><lastmod>2026-01-02</lastmod><priority>0.5</priority></url>"
    urls = "".join(entry.format(SITE, number) for number in range(min(entries, SITEMAP_SIZE)))
    body, files = gzip.compress(f"<urlset>{urls}</urlset>".encode()), range(max(1, entries // SITEMAP_SIZE))
    ours = cpu_time(lambda: sum(1 for _ in files for _ in read_sitemap(body, SITE)))
    peer = cpu_time(lambda: sum(1 for _ in files for _ in Sitemap(gunzip(body))))
    tracemalloc.start()
    sum(1 for _ in read_sitemap(body, SITE))
    print(
        f"sitemaps: {entries} entries in {ours:.2f} s and {tracemalloc.get_traced_memory()[1] >> 10} KB;"
        f" Scrapy takes {peer / ours:.1f}x that, without resolving URLs or reading dates"
    )
    tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--entries", type=int, default=1_000_000)
    arguments = parser.parse_args()
    compare_pages("Python docs", list(docs_pages(arguments.pages)))
    compare_pages("generated", list(generated_pages(arguments.pages)))
    compare_sitemaps(arguments.entries)


if __name__ == "__main__":
    main()
