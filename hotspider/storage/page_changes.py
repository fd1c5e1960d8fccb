"""What is recorded of how a page changed: a readable diff, the news in it, and what was only noise."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from difflib import SequenceMatcher
from hashlib import blake2b
from itertools import groupby, takewhile, zip_longest
from operator import eq
from typing import Self, TypedDict

MAX_DIFF = 8000
"""Characters kept of one diff."""

_MAX_COMPARED = 2000  # difflib's time grows with the square of what it compares
_MAX_LINE = 500
_AROUND = 60
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|.", re.DOTALL)

Marked = list[tuple[str, bool]]
"""A line in parts, each with whether it is what changed."""


class Ignored(TypedDict):
    """The latest difference that was ignored in one place."""

    place: str
    reason: str
    old: str
    new: str
    at: datetime


class Passage(TypedDict):
    """One stretch of a page that changed."""

    old: str
    new: str
    marks: list[str]
    """Another page's change that has one of these is the same change."""
    is_pushed_off: bool
    """It only made room in a list for what was added."""


@dataclass(slots=True)
class Noise:
    """What has been learnt of a page. Lines are given by their marks."""

    at: datetime | None = None
    visits: int = 0
    restless: dict[str, str] = field(default_factory=dict)
    """The present lines that differ by themselves, each with its place."""
    boxed: list[str] = field(default_factory=list)
    streaks: dict[str, int] = field(default_factory=dict)
    held: dict[str, int] = field(default_factory=dict)
    """For how many visits each restless line has stayed. One that was seen before starts below 0."""
    untold: list[list[str]] = field(default_factory=list)
    """For each line that has not yet held still, its texts from the last one that was told."""
    inserted: list[str] = field(default_factory=list)
    """The present lines that were put into a box, and told. Their going is news too."""
    shuffled: dict[str, int] = field(default_factory=dict)
    """By the mark of each place whose lines move at every visit, how often they have moved wholesale."""
    past: list[str] = field(default_factory=list)
    ignored: list[Ignored] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PageVersion:
    text: str
    at: datetime
    noise: Noise = field(default_factory=Noise)


@dataclass(slots=True, kw_only=True)
class Judgement:
    """It is a change if it has a diff or a passage."""

    diff: str = ""
    passages: list[Passage] = field(default_factory=list)
    noise: Noise | None = None
    may_be_restless: bool = False
    since: datetime | None = None
    """When the version that the page was compared with was fetched."""

    @property
    def is_change(self) -> bool:
        return bool(self.diff or self.passages)

    @property
    def is_unsettled(self) -> bool:
        """The next visit may have something to tell, even if the page is the same."""
        return bool(self.noise and (self.noise.held or self.noise.untold))

    @classmethod
    def of_any_difference(cls, before: str, after: str) -> Self:
        """For a page whose markup we did not see, such as one from a user's own spider."""
        old, new = before.splitlines(), after.splitlines()
        lost, gained = ("\n".join(Counter(one) - Counter(other)) for one, other in ((old, new), (new, old)))
        passage = Passage(old=lost, new=gained, marks=[], is_pushed_off=False)
        return cls(diff=diff(before, after), passages=[passage])


def mark_of(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def diff(before: str, after: str) -> str:
    """Removed lines start with `-`, added ones with `+`, and a line of context stands around them."""
    old, new = before.splitlines(), after.splitlines()
    lines: list[str] = []
    shown_to = None
    for start, end, new_start, new_end in differences(old, new):
        if shown_to is not None and start - 1 > shown_to:
            lines.append("…")
        if start > (shown_to or 0):
            lines.append(_shortened(f" {old[start - 1]}"))
        lines += [f"-{line}" for line in old[start:end]] + [f"+{line}" for line in new[new_start:new_end]]
        lines += [_shortened(f" {line}") for line in old[end : end + 1]]
        shown_to = end + 1
    return "\n".join(lines if _size(lines) <= MAX_DIFF else _fitted(lines))


def marked_lines(text: str) -> Iterator[Marked]:
    """The lines of a diff. Where one takes the place of another, the words that differ are marked."""
    runs = [list(run) for _, run in groupby(text.splitlines(), lambda line: line[:1] in ("-", "+"))]
    for run in runs:
        old, new = ([line for line in run if line[:1] == sign] for sign in "-+")
        pairs = [_marked(*pair) for pair in zip_longest(old, new, fillvalue="")]
        yield from (pair[0] for pair in pairs[: len(old)])
        yield from (pair[1] for pair in pairs[: len(new)])
        yield from ([(line, False)] for line in ([] if old or new else run))


def is_edit(old: str, new: str) -> bool:
    """Half of the words of the shorter line are in the other."""
    one, other = ({word for word in _WORD.findall(line) if word.isalnum()} for line in (old, new))
    return 2 * len(one & other) >= min(len(one), len(other))


def differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """The start and end in `old` and in `new` of each stretch that differs."""
    at = new_at = 0
    for anchor, new_anchor in [*_anchors(old, new), (len(old), len(new))]:
        one, other = old[at:anchor], new[new_at:new_anchor]
        if one != other:
            for start, end, new_start, new_end in _between_anchors(one, other):
                yield at + start, at + end, new_at + new_start, new_at + new_end
        at, new_at = anchor + 1, new_anchor + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """In a long text, the parts that occur once in each version divide the work."""
    if max(len(old), len(new)) <= _MAX_COMPARED:
        return
    counts = Counter([*old, *new])
    places = {part: place for place, part in enumerate(new) if counts[part] == 2}
    last = -1
    for place, part in enumerate(old):
        # Only one whose neighbour comes with it, or a single line that moved would put the rest out of step.
        if (found := places.get(part, -1)) > last and old[place + 1 : place + 2] == new[
            found + 1 : found + 2
        ]:
            yield place, (last := found)


def _between_anchors(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    head = sum(takewhile(bool, map(eq, old, new)))
    tail = sum(takewhile(bool, map(eq, reversed(old[head:]), reversed(new[head:]))))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MAX_COMPARED:
        yield head, head + len(old), head, head + len(new)
        return
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield head + start, head + end, head + new_start, head + new_end


def _marked(old: str, new: str) -> tuple[Marked, Marked]:
    """Nothing is marked in lines that have little in common."""
    words = _WORD.findall(old[1:]), _WORD.findall(new[1:])
    spans = list(differences(*words)) if old and new else []
    marked: tuple[Marked, Marked] = [(old[:1], False)], [(new[:1], False)]
    for side, parts in enumerate(marked):
        at = 0
        for start, end in (span[2 * side : 2 * side + 2] for span in spans):
            parts += [("".join(words[side][at:start]), False), ("".join(words[side][start:end]), True)]
            at = end
        parts.append(("".join(words[side][at:]), False))
    shared = sum(len(text.replace(" ", "")) for text, is_changed in marked[0][1:] if not is_changed)
    return marked if shared * 5 >= min(len(old), len(new)) - 1 else ([(old, False)], [(new, False)])


def _fitted(lines: list[str]) -> list[str]:
    """Long lines keep only what is around their changes. Added lines then have at least half of the room."""
    changes = "\n".join(line if line[0] in "-+" else "…" for line in lines)
    lines = [line for line, _ in groupby(map(_condensed, marked_lines(changes)))]
    wanted = {sign: _size([line for line in lines if line[0] == sign]) for sign in "-+"}
    total = MAX_DIFF - 100
    room = {"+": max(total // 2, total - wanted["-"]), "-": max(total // 2, total - wanted["+"])}
    kept, left_out = list[str](), Counter[str]()
    for line in lines:
        if (sign := line[0]) not in room:
            kept += [line] if kept and kept[-1] != line else []
        elif room[sign] > _AROUND:
            kept.append(_shortened(line, room[sign] - 4))
            room[sign] -= len(kept[-1]) + 3
        else:
            left_out[sign] += 1
    return (
        [*kept, f"… and {left_out['-']:,} more lines removed, {left_out['+']:,} added"] if left_out else kept
    )


def _condensed(parts: Marked) -> str:
    def short(text: str) -> str:
        return f"{text[:_AROUND]}…{text[-_AROUND:]}" if len(text) > 3 * _AROUND else text

    is_marked = any(is_changed for _, is_changed in parts)
    return "".join(short(text) if is_marked and not is_changed else text for text, is_changed in parts)


def _size(lines: list[str]) -> int:
    return sum(len(line) + 3 for line in lines)  # with its line end, and a line of dots


def _shortened(line: str, length: int = _MAX_LINE) -> str:
    return line[:length] + "…" if len(line) > length else line
