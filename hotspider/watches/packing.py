"""How much of what waits fits in one message."""

from bisect import bisect_right
from collections.abc import Callable, Iterable

BETWEEN = "\n\n"

Size = Callable[[str], int]


def how_many_fit(texts: Iterable[str], room: int, size: Size) -> int:
    """Of the first texts, whole, with `BETWEEN` them."""
    count = 0
    for text in texts:
        room -= size(BETWEEN + text if count else text)
        if room < 0:
            break
        count += 1
    return count


def how_much_fits(text: str, room: int, size: Size) -> int:
    """The length of a text's first part. A line, such as a link, is broken only if it cannot fit alone."""
    most = max(1, bisect_right(range(1, min(len(text), room) + 1), room, key=lambda end: size(text[:end])))
    if most == len(text):
        return most
    ends = (
        len(head) + len(gap) for gap in (BETWEEN, "\n") if (head := text[:most].rpartition(gap)[0]).strip()
    )
    return next(ends, most)
