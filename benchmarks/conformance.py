"""Scores the parsers on the reference sets: `python -m benchmarks.conformance [--data DIR] [--verbose]`."""

import argparse
import base64
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from protego import Protego

from hotspider.config.sites import SiteSource
from hotspider.messages import Reply
from hotspider.parsing.page import parse_page
from hotspider.parsing.robots import RobotsRules
from hotspider.parsing.sitemaps import read_sitemap
from hotspider.parsing.urls import resolve

DATA = Path(__file__).parents[2] / "shared" / "data"
SITE = "http://www.example.com/"


class Result(NamedTuple):
    case: dict[str, Any]
    expected: Any
    found: Any


def cases(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "expected.jsonl").read_bytes().splitlines()]


def robots_body(folder: Path, case: dict[str, Any]) -> bytes:
    return (folder / case["file"]).read_bytes() if "file" in case else base64.b64decode(case["robots_b64"])


def robots(folder: Path) -> Iterator[Result]:
    for case in cases(folder):
        rules = RobotsRules(robots_body(folder, case), SITE, case["agent"])
        yield robots_result(case, rules.allows, rules.crawl_delay, rules.sitemaps)


def protego(folder: Path) -> Iterator[Result]:
    for case in cases(folder):
        rules = Protego.parse(robots_body(folder, case).decode("utf-8-sig", "ignore"))
        agent = case["agent"]
        allows = lambda url, rules=rules, agent=agent: rules.can_fetch(url, agent)  # noqa: E731
        yield robots_result(case, allows, rules.crawl_delay(agent) or 0, list(rules.sitemaps))


def robots_result(
    case: dict[str, Any], allows: Callable[[str], bool], delay: float, maps: list[str]
) -> Result:
    if "allowed" in case:
        return Result(case, case["allowed"], allows(case["url"]))
    if "crawl_delay" in case:
        return Result(case, case["crawl_delay"] or 0, delay)
    return Result(case, case["sitemap_count"], len(maps))


def urls(folder: Path) -> Iterator[Result]:
    for case in cases(folder):
        yield Result(case, case.get("href"), resolve(case["input"], case["base"] or "about:blank"))


def sitemaps(folder: Path) -> Iterator[Result]:
    for case in cases(folder):
        kinds = [entry.is_sitemap for entry in read_sitemap((folder / case["file"]).read_bytes(), SITE)]
        yield Result(case, [case["type"] == "sitemapindex"] * case["url_count"], kinds)


def scholarly(folder: Path) -> Iterator[Result]:
    source = SiteSource(name="papers", start_urls=[SITE], scholarly=True)
    for case in cases(folder):
        if case["type"].startswith("landing"):
            page = parse_page(Reply(url=SITE, body=(folder / case["file"]).read_bytes()), source)
            found = page.extra | {"title": page.title, "pdf_url": page.pdf_url}
            names = [name for name in ("title", "doi", "authors", "pdf_url") if name in case]
            yield Result(case, [case[name] for name in names], [found.get(name) for name in names])


CHECKS = [
    ("robots-google", robots),
    ("robots-google", protego),
    ("robots-crawler-commons", robots),
    ("robots-crawler-commons", protego),
    ("urls", urls),
    ("sitemaps", sitemaps),
    ("scholarly", scholarly),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--verbose", action="store_true", help="print each case that hotspider misses")
    arguments = parser.parse_args()
    for name, check in CHECKS:
        results = list(check(arguments.data / name))
        misses = [result for result in results if result.found != result.expected]
        reader = "Protego" if check is protego else "hotspider"
        print(f"{name:24}{reader:11}{len(results) - len(misses):4} of {len(results)}")
        for miss in misses if arguments.verbose and check is not protego else ():
            print(f"    {miss.case} gave {miss.found}")


if __name__ == "__main__":
    main()
