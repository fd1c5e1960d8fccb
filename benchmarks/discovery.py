"""How often `hotspider new` is right unaided, on real captures and pages. `python -m benchmarks.discovery`"""

import argparse
import csv
import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import jmespath
from parsel import Selector

from benchmarks.discovery_pages import judge_pages, summary
from hotspider.config.writing import config_text
from hotspider.discovery.evidence import Examples
from hotspider.discovery.search import find_list
from hotspider.messages import Reply

CAPTURES = Path(__file__).parents[2] / "shared" / "data" / "captures"
PAGES = CAPTURES.with_name("pages")
TARGET = 0.9
PAGES_TARGET = 35 / 37
AGREEMENT = 0.9
"""Titles are right if precision and recall both reach this, which leaves room for a pinned row or an ad."""

Reader = Callable[[bytes], list[str]]


def in_json(path: str) -> Reader:
    return lambda body: jmespath.search(path, json.loads(body))


def in_html(path: str) -> Reader:
    return lambda body: [
        found.xpath("string()").get() or found.get() for found in Selector(body=body).xpath(path)
    ]


def in_script(body: bytes) -> list[str]:
    state = Selector(body=body).css("#js-initialData::text").get("")
    return in_json("initialState.topsearch.data[].queryDisplay")(state.encode())


def in_feed(body: bytes) -> list[str]:
    root = ElementTree.fromstring(body)
    return [
        title.text or "" for tag in ("item", "entry") for title in root.findall(f".//{{*}}{tag}/{{*}}title")
    ]


# The right titles, read without hotspider's own extraction. Any other capture is a feed.
RIGHT_TITLES: dict[str, Reader] = {
    "baidu_api": in_json("data.cards[0].content[?!isTop].word"),
    "douyin": in_json("data.word_list[].word"),
    "github_trending": in_html("//article[contains(@class, 'Box-row')]/h2/a"),
    "hackernews_algolia": in_json("hits[].title"),
    "hackernews_html": in_html("//a[@class='storylink']"),
    "huggingface_papers": in_json("[].title"),
    "huggingface_spaces": in_json("[].id"),
    "lobsters": in_json("[].title"),
    "reddit_json": in_json("data.children[].data.title"),
    "v2ex": in_json("[].title"),
    "weibo_html": in_html("//ul[@class='list_a']/li/a/span/text()[1]"),
    "weibo_mobile": in_json("data.cards[0].card_group[].desc"),
    "zhihu_hot": in_json("data[].target.title_area.text"),
    "zhihu_topsearch": in_script,
}


@dataclass
class Result:
    file: str
    is_list: bool
    is_right: bool
    remark: str
    config: str


def judge(captures: Path) -> Iterator[Result]:
    with (captures / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["source"] != "robots"]
    for row in rows:
        body = (captures / row["file"]).read_bytes()
        started = time.process_time()
        finding = find_list(Reply(url="http://localhost/", body=body), Examples())
        took = f"{time.process_time() - started:5.2f} s"
        config = config_text(finding.keys) if finding else ""
        if row["source"] == "negative":
            yield Result(
                row["file"], False, not finding, f"{took}  {'accepted' if finding else 'refused'}", config
            )
            continue
        right = {" ".join(title.split()) for title in RIGHT_TITLES.get(row["source"], in_feed)(body)}
        found = {entry.title for entry in finding.entries} if finding else set()
        is_right = len(right & found) >= AGREEMENT * max(len(right), len(found))
        remark = f"{took}  {len(right & found)} of {len(right)} titles, {len(found - right)} others"
        yield Result(row["file"], True, is_right, remark, config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--captures", type=Path, default=CAPTURES)
    parser.add_argument("--pages", type=Path, default=PAGES, help="a folder with an expected.jsonl")
    parser.add_argument("--example", action="store_true", help="give each page's first title as an example")
    parser.add_argument("--configs", action="store_true", help="print each config too")
    arguments = parser.parse_args()
    results = list(judge(arguments.captures))
    for result in results:
        print(f"{'right' if result.is_right else 'WRONG'}  {result.file:46}{result.remark}")
        if arguments.configs:
            print(result.config)
    outcomes = list(judge_pages(arguments.pages, with_example=arguments.example))
    for outcome in outcomes:
        remark = f"{outcome.seconds:5.2f} s  {'sure' if outcome.is_sure else 'in doubt'}  {outcome.fault}"
        print(f"{'WRONG' if outcome.fault else 'right'}  {outcome.file:46}{remark}")
        if arguments.configs:
            print(outcome.config)
    lists, negatives = ([each.is_right for each in results if each.is_list is kind] for kind in (True, False))
    print(
        f"Lists: {sum(lists)} of {len(lists)} (target {TARGET:.0%}). "
        f"Pages without one refused: {sum(negatives)} of {len(negatives)}."
    )
    print(summary(outcomes))
    has_pages = sum(not outcome.fault for outcome in outcomes) / len(outcomes) >= PAGES_TARGET
    sys.exit(0 if sum(lists) >= TARGET * len(lists) and all(negatives) and has_pages else 1)


if __name__ == "__main__":
    main()
