"""A site's frame: the lines that stand on most of its pages, whatever their markup says.

It is learnt from what the extractor has kept, so it is only what that took for content. It works on a page's
Markdown and text, and so can be taken out of pages that were stored before it was known.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain, groupby
from zlib import crc32

from hotspider.parsing.content.selection import is_price_or_status
from hotspider.parsing.content.titles import letters

SAMPLE = 40
LEAST_PAGES = 5
LEAST_SHARE = 0.7

_EDGE = 60
"""Lines of Markdown at each end of a page, where a frame is."""
_SENTENCE = 50
_LONGEST_FACT = 120
_LEAST_DROPPED = 80
_SYNTAX = re.compile(r"^[ >]*\d+\. |!\[(?:\\.|[^\]\\])*+\]\([^ )]*\)|\]\([^ )]*\)")
_IS_LINK = re.compile(r"[ >*-]*\[.*\)\**")


class Frame:
    def __init__(self, sample: dict[str, list[int]] | None = None) -> None:
        self.sample = sample or {}
        """The hashes of lines, by their page's id. Ids are hashes too, so the lowest are a fair sample."""
        self.lines = self._common()
        self.is_saved = True

    def learn(self, page_id: str, markdown: str) -> None:
        if len(self.sample) >= SAMPLE and page_id > max(self.sample):
            return
        lines = markdown.split("\n")
        hashes = sorted({_hash(lines[at]) for at in _candidates(lines)})
        if self.sample.get(page_id) != hashes:
            self.sample = dict(sorted({**self.sample, page_id: hashes}.items())[:SAMPLE])
            self.lines, self.is_saved = self._common(), False

    def _common(self) -> frozenset[int]:
        """Copies of one page say nothing of the site, so only pages count that have a line of their own."""
        counts = Counter(chain(*self.sample.values()))
        pages = [lines for lines in self.sample.values() if 1 in map(counts.get, lines)]
        least = max(LEAST_PAGES, LEAST_SHARE * len(pages))
        return frozenset(line for line, count in Counter(chain(*pages)).items() if count >= least)

    def strip(self, text: str, markdown: str) -> tuple[str, str]:
        """A page without the frame. One that has nothing else stays as it is."""
        if not self.lines:
            return text, markdown
        lines = markdown.split("\n")
        candidates, dropped = _candidates(lines), set[int]()
        for is_frame, run in groupby(candidates, lambda at: _hash(lines[at]) in self.lines):
            if is_frame:
                dropped.update(_droppable(lines, list(run)))
        if not dropped or (
            len(dropped) == len(candidates) and "\n|" not in markdown and "```" not in markdown
        ):
            return text, markdown
        dropped |= _emptied_headings(lines, dropped)
        kept = [
            line
            for at, line in enumerate(lines)
            if at not in dropped and (line.strip("> ") or at - 1 not in dropped)
        ]
        return _without(text, Counter(_letters_of(lines[at]) for at in dropped)), "\n".join(kept).strip("\n")


def _hash(line: str) -> int:
    return crc32(line.encode(errors="replace"))


def _candidates(lines: list[str]) -> list[int]:
    """Headings, tables and code are the same on many pages without being frame."""
    found, fence = [], ""
    for at, line in enumerate(lines):
        if "```" in line and (start := line.lstrip(" >-.0123456789")).startswith(fence or "```"):
            fence = "" if fence else start[: len(start) - len(start.lstrip("`"))]
        elif (
            line and not fence and not _EDGE <= at < len(lines) - _EDGE and line.lstrip("> ")[:1] not in "#|"
        ):
            found.append(at)
    return found


def _droppable(lines: list[str], run: list[int]) -> list[int]:
    """From its first sentence or link to its last: "Open" or "Size:" belongs with the page's own lines."""
    run = [at for at in run if len(lines[at]) > _LONGEST_FACT or not is_price_or_status(lines[at])]
    sure = [at for at in run if len(lines[at].encode()) >= _SENTENCE or _IS_LINK.fullmatch(lines[at])]
    run = [at for at in run if sure and sure[0] <= at <= sure[-1]]
    return run if sum(len(lines[at].encode()) for at in run) >= _LEAST_DROPPED else []


def _emptied_headings(lines: list[str], dropped: set[int]) -> set[int]:
    """Those with nothing left under them."""
    emptied, heading, has_lost = set(), None, False
    for at, line in enumerate([*lines, "#"]):
        if line.startswith("#"):
            if heading and has_lost and not lines[heading].startswith("# "):
                emptied.add(heading)
            heading, has_lost = at, False
        elif at in dropped:
            has_lost = True
        elif line:
            heading = None
    return emptied


@lru_cache(maxsize=1000)
def _letters_of(line: str) -> str:
    return letters(_SYNTAX.sub("", line))


def _without(text: str, unwanted: Counter[str]) -> str:
    lines = text.split("\n")
    for at in reversed(range(len(lines))):
        if not _EDGE <= at < len(lines) - _EDGE and unwanted[key := letters(lines[at])] > 0 and key:
            unwanted[key] -= 1
            lines[at] = "\0"
    return "\n".join(line for line in lines if line != "\0")
