"""Judges `hotspider new` on saved list pages, against the labels in their folder's expected.jsonl."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hotspider.discovery.drafts import draft_lists
from hotspider.discovery.evidence import Examples
from hotspider.errors import SourceError
from hotspider.items import Entry
from hotspider.messages import Reply
from hotspider.parsing.urls import resolve, url_key

COUNT_TOLERANCE = 0.15

Label = dict[str, Any]


@dataclass
class PageOutcome:
    file: str
    fault: str
    """Empty if the list is right."""
    is_sure: bool
    has_right_runner_up: bool
    seconds: float
    config: str


def labels_in(folder: Path) -> list[Label]:
    return [json.loads(line) for line in (folder / "expected.jsonl").read_text("utf-8").splitlines()]


def judge_pages(folder: Path, *, with_example: bool = False) -> Iterator[PageOutcome]:
    for label in labels_in(folder):
        reply = Reply(url=label["url"], body=(folder / label["file"]).read_bytes())
        examples = Examples([label["titles"][0].rstrip(".…")] if with_example else [])
        started = time.process_time()
        try:
            drafts = draft_lists(reply, examples)
        except SourceError:
            drafts = None
        seconds = time.process_time() - started
        if not drafts:
            yield PageOutcome(label["file"], "no list", False, False, seconds, "")
            continue
        is_offered = any(not fault_in(other.entries, label) for other in drafts.runners_up)
        fault = fault_in(drafts.best.entries, label)
        yield PageOutcome(label["file"], fault, drafts.is_sure, is_offered, seconds, drafts.best.text)


def fault_in(entries: list[Entry], label: Label) -> str:
    matches = [[entry for entry in entries if _is_title(entry, title, label)] for title in label["titles"]]
    if not all(matches):
        return f"{sum(map(bool, matches))} of {len(matches)} titles"
    if abs(len(entries) - label["rows"]) > COUNT_TOLERANCE * label["rows"]:
        return f"{len(entries)} rows for {label['rows']}"
    wanted = label["first_url"] and resolve(label["first_url"], label["url"])
    found = matches[0][0].url
    return "the wrong link" if wanted and not (found and url_key(found) == url_key(wanted)) else ""


def _is_title(entry: Entry, title: str, label: Label) -> bool:
    found, wanted = ("".join(text.casefold().split()) for text in (entry.title, title))
    if wanted.endswith(("...", "…")) or label.get("title_may_go_on"):
        return found.startswith(wanted.rstrip(".…"))
    return found.endswith(wanted) if label.get("title_may_have_tag") else found == wanted


def summary(outcomes: list[PageOutcome]) -> str:
    right, wrong = ([each for each in outcomes if bool(each.fault) is kind] for kind in (False, True))
    return (
        f"Pages: {len(right)} of {len(outcomes)} right, {sum(not each.is_sure for each in right)} of them "
        f"with a doubt. Of the {len(wrong)} misses, {sum(not each.is_sure for each in wrong)} were flagged, "
        f"and {sum(each.has_right_runner_up for each in wrong)} had the right list as a runner-up."
    )
