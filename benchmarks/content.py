"""How well labelled pages are read that no rule was chosen on: `python -m benchmarks.content FOLDER`.

Each page is of another site, so a site's frame plays no part. With trafilatura installed, it is measured too.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

from benchmarks.content_labels import SETS, LabelledPage, labelled_pages, precision_and_recall, summary, words
from hotspider.config.sites import SiteSource
from hotspider.messages import Reply
from hotspider.parsing.page import ParsedPage, ReadingRules, parse_trusted
from hotspider.processes import collect_seldom

RULES = ReadingRules.of(SiteSource(name="site", start_urls=["http://127.0.0.1/"], timezone="UTC"))
PAGES_A_TURN = 20

Reader = Callable[[LabelledPage], ParsedPage]


def ours(page: LabelledPage) -> ParsedPage:
    """All that a default crawl does with a response: links, content, Markdown and what is compared."""
    reply = Reply(url=page.url, body=page.body, headers={"content-type": "text/html; charset=utf-8"})
    return parse_trusted(reply, RULES)


def trafilaturas(page: LabelledPage) -> ParsedPage:
    import trafilatura

    return ParsedPage(text=trafilatura.extract(page.body.decode(errors="replace"), url=page.url) or "")


def read_all(pages: list[LabelledPage], readers: list[Reader]) -> list[tuple[list[ParsedPage], float]]:
    """Each reader's results, and its CPU a page. They take turns, so that the machine's load is alike."""
    results = defaultdict[Reader, list[ParsedPage]](list)
    seconds = defaultdict[Reader, float](float)
    for read in readers:
        read(pages[0])  # its imports
    for first in range(0, len(pages), PAGES_A_TURN):
        for read in readers:
            start = time.process_time()
            results[read] += map(read, pages[first : first + PAGES_A_TURN])
            seconds[read] += time.process_time() - start
    return [(results[read], seconds[read] / len(pages)) for read in readers]


def report_text(pages: list[LabelledPage], results: list[ParsedPage]) -> None:
    by_set, by_type = defaultdict(list), defaultdict(list)
    for page, result in zip(pages, results, strict=True):
        by_set[page.set].append(scores := precision_and_recall(page, result.text))
        by_type[page.type].append(scores)
    for name in SETS:
        f1, precision, recall = summary(name, by_set[name])
        print(f"  {name} ({len(by_set[name])}): F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}")
    print(
        "  wcxb:",
        ", ".join(f"{kind} {summary('wcxb', some)[0]:.2f}" for kind, some in by_type.items() if kind),
    )


def report_facts(pages: list[LabelledPage], results: list[ParsedPage]) -> None:
    facts: dict[str, Callable[[LabelledPage, ParsedPage], tuple[object, object]]] = {
        "titles": lambda page, got: (words(page.title or ""), words(got.title)),
        "dates": lambda page, got: ((page.date or "")[:10], got.published and str(got.published.date())),
        "dates in UTC": lambda page, got: (
            (page.date or "")[:10],
            got.published and str(got.published.astimezone(UTC).date()),
        ),
        "authors": lambda page, got: (words(page.author or ""), words(got.author or "")),
    }
    for name, both in facts.items():
        pairs = [(wanted, got) for wanted, got in map(both, pages, results) if wanted]
        right, empty = fmean(wanted == got for wanted, got in pairs), fmean(not got for _, got in pairs)
        print(f"  {name}, of {len(pairs)}: {right:.1%} right, {empty:.1%} left empty")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has wcxb/, zh/ and forum/, each with expected.jsonl.gz")
    parser.add_argument(
        "--training-half", action="store_true", help="the half to look at when changing a rule"
    )
    arguments = parser.parse_args()
    collect_seldom()  # as in the processes that read a crawl's pages, and for the peer too
    pages = labelled_pages(arguments.folder, held_out=not arguments.training_half)
    (results, seconds), *peers = read_all(pages, [ours, trafilaturas] if find_spec("trafilatura") else [ours])
    print(f"hotspider: {1000 * seconds:.1f} ms of CPU a page")
    report_text(pages, results)
    report_facts(pages, results)
    for results, theirs in peers:
        print(
            f"trafilatura, text alone: {1000 * theirs:.1f} ms a page, of which ours is {seconds / theirs:.2f}"
        )
        report_text(pages, results)


if __name__ == "__main__":
    main()
