"""Finds text that every match of a regex must contain, so that MongoDB can leave out most other rows.

The regex itself is not sent, since dialects differ. Only plain syntax is understood here.
"""

import re
from collections import deque

_TOKEN = re.compile(
    r"""(?P<text>[^\\.^$|?*+(){}\[\]]|\\[!-/:-@\[-`{-~])
    |(?P<other>[.^$]|\\[dDwWsSbB]|\[(?!\^?\])(?:[^\\\[\]]|\\[^N])+\])
    |(?P<repeat>(?:[?*+]|\{\d+(?:,\d*)?\})[?+]?)
    |(?P<open>\((?:\?:|(?![?*])))
    |(?P<close>\))
    |(?P<bar>\|)
    |(?P<unknown>.)""",
    re.VERBOSE | re.DOTALL,
)
_MOST_GROUPS = 50
_LONGEST_TEXT = 100


def required_texts(pattern: str) -> set[str]:
    """Every match contains one of these. There are none if nothing is sure."""
    tokens = deque((str(token.lastgroup), token[0]) for token in _TOKEN.finditer(pattern))
    kinds = [kind for kind, _ in tokens]
    if "unknown" in kinds or not kinds.count("open") == kinds.count("close") <= _MOST_GROUPS:
        return set()
    return _of_alternatives(tokens)


def _of_alternatives(tokens: deque[tuple[str, str]]) -> set[str]:
    """Reads up to the end of a group, and its closing parenthesis."""
    branches = [_of_sequence(tokens)]
    while tokens and tokens.popleft()[0] == "bar":
        branches.append(_of_sequence(tokens))
    return set().union(*branches) if all(branches) else set()


def _of_sequence(tokens: deque[tuple[str, str]]) -> set[str]:
    """Of the parts that must all be there, the one whose shortest text is longest."""
    parts: list[set[str]] = []
    run = ""
    while tokens and tokens[0][0] not in ("bar", "close"):
        kind, text = tokens.popleft()
        inner = _of_alternatives(tokens) if kind == "open" else set()
        is_once = not (tokens and tokens[0][0] == "repeat")
        if kind == "text" and is_once:
            run = (run + text[-1])[-_LONGEST_TEXT:]
        else:
            parts += [{run}, inner if is_once else set()]
            run = ""
    best = max([*parts, {run}], key=lambda texts: min(map(len, texts), default=0))
    return best - {""}
