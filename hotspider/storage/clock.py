"""What to make of stored times after a clock has been set back, and they lie in the future."""

from datetime import datetime, timedelta

from hotspider.items import utc_now
from hotspider.storage.store import Document

SLACK = timedelta(seconds=5)
"""Clocks that work may differ by this much."""
_SLACK_MS = SLACK // timedelta(milliseconds=1)


def is_ahead(moment: datetime | None) -> bool:
    """Whether something that has happened bears a time that is yet to come, so that its age is unknown."""
    return moment is not None and moment > utc_now() + SLACK


def is_ahead_of_server(moment: str) -> Document:
    """The same as an expression, by MongoDB's clock."""
    return {"$gt": [moment, {"$add": ["$$NOW", _SLACK_MS]}]}


def following_clock(*names: str) -> Document:
    """An update's stage, for a document that has the time of its last write in `now`.

    If MongoDB's clock has gone back since, these times go back with it, so that no wait grows longer.
    """

    def moved(field: str) -> Document:
        earlier = {"$subtract": [field, {"$subtract": ["$now", "$$NOW"]}]}
        return {"$cond": [is_ahead_of_server("$now"), earlier, field]}

    return {"$set": {name: moved(f"${name}") for name in (*names, "now")}}
