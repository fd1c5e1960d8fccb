"""Makes what sites say fit into BSON."""

from datetime import datetime
from typing import Any

from hotspider.nested import strings_in

MAX_TEXT = 1_000_000
"""Characters kept of one value. A document holds at most 16 MB."""

_MAX_NESTING = 50


def storable(value: Any, depth: int = 0) -> Any:
    """`value` with over-long text cut, lone surrogates replaced, huge integers as text, and usable keys."""
    if isinstance(value, str):
        text = value[:MAX_TEXT]
        is_whole = text.isascii() or text.isprintable()
        return text if is_whole else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else str(value)
    if value is None or isinstance(value, float | datetime | bytes):
        return value
    if depth < _MAX_NESTING and isinstance(value, dict):
        return {_storable_key(key): storable(inner, depth + 1) for key, inner in value.items()}
    if depth < _MAX_NESTING and isinstance(value, list | tuple):
        return [storable(inner, depth + 1) for inner in value]
    return storable(str(value))


def has_cut_text(value: Any) -> bool:
    """Of what `storable` has returned."""
    return any(len(text) >= MAX_TEXT for text in strings_in(value))


def _storable_key(key: Any) -> str:
    text: str = storable(str(key)).replace("\0", "\ufffd")
    return "＄" + text[1:] if text.startswith("$") else text
