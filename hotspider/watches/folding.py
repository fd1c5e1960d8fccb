"""Folds an alert into an earlier one of another source, if the two are surely the same.

Being in one story is not enough: "Spurs vs Lakers replay" and "Spurs vs Suns replay" may be.
"""

import re
from collections.abc import Iterable
from datetime import timedelta
from hashlib import blake2b

from hotspider.spelling import SEAM, plain
from hotspider.storage.alerts import Alert

WINDOW = timedelta(hours=48)
_SHORTEST = 12  # bytes. Two forums' posts that are both called 求助 are not the same post
_BEYOND_HOME_PAGE = re.compile(r"https?://[^/]+/[^#]")
_SAYS_NOTHING = re.compile(
    r"^\W*(?:官方|官宣|快讯|突发|最新|breaking|official|just in)\s*[]:|丨】]"
    r"|正式|已经|[已了的]|\bthe\b|\bofficially\b"
    r"|[]['\"!;()|丨、。·《》【】]|(?<![a-z])#|-(?!\d)|(?<!\d)[\s,.:]|[\s,.:](?!\d)"
)


def marks(title: str, own_link: str | None) -> list[str]:
    """Two entries that share one of these are the same. No other row of its list has `own_link`."""
    words = _SAYS_NOTHING.sub("", plain(title).replace(SEAM, "").casefold()).encode(errors="replace")
    found = [words] if len(words) >= _SHORTEST else []
    if own_link and _BEYOND_HOME_PAGE.match(own_link):
        found.append(own_link.partition(":")[2].encode(errors="replace"))
    return [blake2b(one, digest_size=8).hexdigest() for one in found]


def fold(found: Iterable[Alert], earlier: Iterable[Alert]) -> None:
    """Set `same_as` and `also_on`. An alert stands for at most one entry of each source."""
    told: dict[tuple[str, str], list[Alert]] = {}

    def remember(alert: Alert) -> None:
        for mark in alert.alike or marks(alert.title, None):  # the first release stored none
            told.setdefault((alert.watch, mark), []).append(alert)

    for alert in earlier:
        remember(alert)
    for alert in (alert for alert in found if alert.kind == "entry"):
        same = (
            one
            for mark in alert.alike
            for one in reversed(told.get((alert.watch, mark), ()))
            if alert.source not in (one.source, *one.also_on)
            and abs(alert.seen_at - one.seen_at) <= WINDOW
            and not alert.changes
        )
        if first := next(same, None):
            alert.same_as = first.id
            first.also_on.append(alert.source)
        else:
            remember(alert)
