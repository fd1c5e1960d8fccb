"""The labelled pages that the extractor is trained and judged on, and the measures that come with them."""

import gzip
import json
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

SETS = ("wcxb", "zh", "forum")

_WORD = re.compile(r"\w+")
_WORD_OR_CHINESE = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")


@dataclass
class LabelledPage:
    set: str
    url: str
    body: bytes
    text: str
    type: str | None
    title: str | None
    author: str | None
    date: str | None


def labelled_pages(folder: Path, *, held_out: bool) -> list[LabelledPage]:
    """One half. A hash of the host decides, so that no site is in both."""
    pages = []
    for name in SETS:
        for line in gzip.decompress((folder / name / "expected.jsonl.gz").read_bytes()).splitlines():
            label = json.loads(line)
            url = label["url"] or f"http://{name}{label['file']}/"
            if zlib.crc32(urlsplit(url).netloc.removeprefix("www.").encode()) % 2 == held_out:
                body = gzip.decompress((folder / name / label["file"]).read_bytes())
                facts = (label.get(fact) for fact in ("type", "title", "author", "date"))
                pages.append(LabelledPage(name, url, body, label["text"] or "", *facts))
    return pages


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def words_and_characters(text: str) -> list[str]:
    return _WORD_OR_CHINESE.findall(text.lower())


def precision_and_recall(page: LabelledPage, text: str) -> tuple[float, float]:
    """Over words in WCXB, and over runs of four words in the other sets."""
    found, wanted = (Counter(words(one) if page.set == "wcxb" else _runs(one)) for one in (text, page.text))
    if not (found and wanted):
        return (1, 1) if found == wanted else (0, 0)
    shared = (found & wanted).total()
    return shared / found.total(), shared / wanted.total()


def summary(name: str, scores: list[tuple[float, float]]) -> tuple[float, float, float]:
    """F1, precision and recall of a set. WCXB takes the mean of each page's F1."""
    precision, recall = (fmean(column) for column in zip(*scores, strict=True))
    return fmean(_f1(*one) for one in scores) if name == "wcxb" else _f1(precision, recall), precision, recall


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision else 0


def _runs(text: str) -> list[tuple[str, ...]]:
    tokens = words_and_characters(text)
    return list(zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False))
