"""Whether a page's latest change is what a watch waits for, and whether another page has told it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from hotspider.config.watches import Watch
from hotspider.storage.alerts import Alert
from hotspider.storage.page_changes import Passage, mark_of
from hotspider.storage.store import Document
from hotspider.watches.matching import SENTENCE_END, Matcher

_MOST_MARKS = 300
_OPENING = 60  # a list shows only the start of a long sentence
_CAN_BE_BOUGHT = ("in stock", "instock", "available", "有货", "现货", "有貨", "現貨")


def passages_of(page: Document) -> list[Passage]:
    return list(page.get("news", {}).get("passages", ()))


def sentences(text: str) -> list[str]:
    return list(filter(None, map(str.strip, SENTENCE_END.split(text))))


def added_sentences(passages: list[Passage]) -> list[str]:
    old = {one for passage in passages for one in sentences(passage["old"])}
    return [one for passage in passages for one in sentences(passage["new"]) if one not in old]


def with_added_text(page: Document) -> Document:
    """What was added may stand outside the main content, which is all that `text` holds."""
    return {**page, "text": "\n".join([*added_sentences(passages_of(page)), page.get("text", "")])}


def is_awaited(watch: Watch, matcher: Matcher, page: Document, *, as_it_stands: bool) -> bool:
    """For a page that matches. A new or edited watch of a site looks at each page `as_it_stands`."""
    if as_it_stands or "news" not in page:
        return not watch.is_one_page and bool(watch.changed or not watch.follows_fields)
    if watch.follows_fields:
        return True  # `awaited_fields` decides
    passages = passages_of(page)
    return bool(passages) and (not _seeks_words(matcher) or _adds_wanted(matcher, passages))


def awaited_fields(watch: Watch, changes: list[dict[str, Any]], highest: Any = None) -> list[dict[str, Any]]:
    """Of the fields that changed. A fall is measured from the `highest` price that was not yet told."""

    def is_wanted(name: str, old: Any, new: Any) -> bool:
        if name == "price" and watch.price_falls is not None and {type(old), type(new)} <= {int, float}:
            return bool(
                new < old and new <= round(max(old, highest or old) * (1 - watch.price_falls / 100), 6)
            )
        if name == "availability" and watch.back_in_stock:
            return _is_in_stock(new) and not _is_in_stock(old)
        return False

    return [
        one
        for one in changes
        if one["field"] in watch.changed or is_wanted(one["field"], one["old"], one["new"])
    ]


def highest_price(page: Document, since: datetime | None) -> Any:
    points = (point for point in page.get("series", ()) if not since or point["at"] >= since)
    return max((point["values"].get("price", 0) for point in points), default=None)


def likeness_of(page: Document, matcher: Matcher) -> list[str]:
    """The marks of what an alert on this page tells."""
    passages = passages_of(page)
    marks = [mark for one in passages for mark in one["marks"]]
    if "news" not in page:
        marks += map(mark_of, (page["url"], page.get("title", "")))
    marks += _wanted_marks(
        matcher, added_sentences(passages) if passages else sentences(page.get("text", ""))
    )
    marks += (mark_of(line) for one in passages if one["is_pushed_off"] for line in one["old"].splitlines())
    return list(dict.fromkeys(marks))[:_MOST_MARKS]


def told_by(page: Document, matcher: Matcher, earlier: Iterable[Alert]) -> Alert | None:
    """The alert that has told this, if all was told. `earlier` are those since the page's last visit."""
    told = {mark: alert for alert in earlier for mark in alert.alike if alert.url != page["url"]}

    def teller(marks: Iterable[str]) -> Alert | None:
        return next((told[mark] for mark in marks if mark in told), None)

    if "news" not in page:  # a new post that a list has announced, or a new list that announces a told post
        lines = [line for line in page.get("text", "").splitlines() if line != page.get("title")]
        wanted = _wanted_marks(matcher, sentences(page.get("text", "")))
        is_list = wanted and told.keys() >= {*wanted}
        return teller([mark_of(page["url"]), *(map(mark_of, lines) if is_list else ())])
    passages = [one for one in passages_of(page) if not one["is_pushed_off"]]
    if _seeks_words(matcher):
        passages = [one for one in passages if _adds_wanted(matcher, [one])]
    tellers = [teller(one["marks"]) for one in passages]
    return tellers[0] if tellers and all(tellers) and not page["news"]["fields"] else None


def _seeks_words(matcher: Matcher) -> bool:
    return bool(matcher.wanted or matcher.match.regex) and "text" in matcher.match.fields


def _adds_wanted(matcher: Matcher, passages: list[Passage]) -> bool:
    added = added_sentences(passages)
    return matcher.has_wanted("\n".join(added)) or matcher.has_wanted(
        " ".join(added)
    )  # a PDF breaks its lines


def _wanted_marks(matcher: Matcher, found: list[str]) -> list[str]:
    wanted = filter(matcher.has_wanted, found) if _seeks_words(matcher) else ()
    return [mark_of(f"sentence {one[:_OPENING]}") for one in wanted]


def _is_in_stock(availability: Any) -> bool:
    return str(availability).casefold().startswith(_CAN_BE_BOUGHT)
