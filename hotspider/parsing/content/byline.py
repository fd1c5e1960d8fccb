"""When a page was published and by whom. No value is better than a wrong one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import takewhile

from selectolax.lexbor import LexborNode

from hotspider.parsing.content.blocks import ANY_MARK, HEADINGS, LINK, Blocks
from hotspider.parsing.content.names import COMMENTS, BoxNames
from hotspider.parsing.content.stated import Stated
from hotspider.parsing.decoding import collapse
from hotspider.parsing.html_tree import MARKS

_DATE_PLACES = (
    "ld.datepublished", "article:published_time", "citation_publication_date", "citation_date",
    "datepublished", "og:published_time", "og:article:published_time", "article:published",
    "parsely-pub-date", "sailthru.date", "pubdate", "publishdate", "publish_date", "publish-date",
    "publication_date", "published_time", "dc.date.issued", "dc.issued", "page.datepublished",
    "date_published", "published_at", "published-date", "published", "publish_time", "og:pubdate",
    "article:published_date", "originalpublicationdate", "dc.date.created", "dc.created",
    "ld.datecreated", "dc.date", "date",
)  # fmt: skip
_AUTHOR_PLACES = ("ld.author", "citation_author", "author", "article:author", "parsely-author", "dc.creator")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:\b|(?-i:(?=[A-Z])))({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY, _YEAR = r"(?<!\d)(\d\d?)(?:st|nd|rd|th)?", r"((?:19|20)\d\d)"
_IN_WORDS = re.compile(rf"(?:{_MONTH} {_DAY}|{_DAY}[ -](?:of )?{_MONTH}),?[ -]{_YEAR}", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"^(\d{4}) ([A-Za-z]{3} \d\d?)$")
"""As medical journals cite a day: 2024 Jun 30."""
_IN_NUMBERS = re.compile(
    r"(?<![\d.])(?:(?:19|20)\d\d ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?日?(?: ?\d\d?:\d\d)?"
    r"|\d\d?[/.]\d\d?[/.]20\d\d)(?!\d)"
)
_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)[/-]\D")
_OTHER_DATE = re.compile(
    r"updat|modifi|edited|review|joined|regist|deadline|until|expire|ends|更新|修改|注册|截止", re.IGNORECASE
)
_SAYS_PUBLISHED = re.compile(
    r"(?:published|posted|发布|发表)\W*(?:on|at|date|于|时间|日期)?\W*$", re.IGNORECASE
)
_LINKED_HEADINGS_OF_LIST = 3
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
"""Systems that have no date give 1970, or the year 1."""

_NAME = r"(?:[A-Z][\w'’.-]*)(?: (?:[A-Z][\w'’.-]*|van|von|de|der|and|&)){1,5}"
_BY = re.compile(
    rf"(?:^|[|·•] |(?i:written|posted) )(?:[Bb]y|BY|Author):? ({_NAME})|作者[:：] ?([^\s|/:：]{{2,12}})(?!\S)"
)
_AFTER_NAME = re.compile(rf" (?:{_MONTH}(?= \d|$)|(?:on|published|updated|posted|last)\b).*", re.IGNORECASE)
_NOBODY = re.compile(
    r"https?:|www\.|@|^(?:admin\w*|author|user|unknown|none|null|佚名|未知|\d+)$", re.IGNORECASE
)
_MARKED_AUTHOR = "[rel~=author], [itemprop~=author], .author-name, .author a, .byline a, [class*=author-name]"
_LABELS_OF_AUTHOR = frozenset({"by", "written by", "posted by", "author", "author:"})
_LONGEST_NAME = 80

_BEFORE_TITLE, _AFTER_TITLE = 4, 16
_LONGEST_BYLINE = 160
_PARAGRAPHS_BEFORE_BYLINE = 1
_ALL_LINKED = re.compile(rf"[{MARKS} ]*{LINK}")


def byline_blocks(blocks: Blocks, names: BoxNames, title: str) -> list[int]:
    """The short blocks around the page's heading and just after its article, likeliest first."""
    texts, tags, box_of = blocks.texts, blocks.tags, blocks.box_of
    places = [at for at, text in enumerate(texts) if text == title] if title else []
    h1 = [blocks.starts[box] for box in blocks.boxes("h1") if blocks.ends[box] > blocks.starts[box]]
    headings = [at for at in places if tags[box_of[at]] in HEADINGS] or [*h1[:2], *places[-1:]]
    if len(h1) == 1 and 0 < headings[0] - h1[0] < _AFTER_TITLE:  # the title is that of a first section
        headings.append(h1[0])
    found: list[int] = []
    for heading in sorted(headings, key=lambda at: at not in h1)[:3]:
        before = range(heading - 1, max(heading - 1 - _BEFORE_TITLE, -1), -1)
        found += _short_blocks(blocks, names, heading + 1)
        found += [
            at for at in before if len(texts[at]) < _LONGEST_BYLINE and _shares_box(blocks, at, heading)
        ]
    if names.body:
        found += takewhile(
            lambda at: tags[box_of[at]] not in HEADINGS, _short_blocks(blocks, names, names.body.stop)
        )
    return found


def _short_blocks(blocks: Blocks, names: BoxNames, start: int) -> Iterator[int]:
    """Until the text is under way, or a list of other pages, or the comments."""
    paragraphs = 0
    for at in range(start, min(start + _AFTER_TITLE, len(blocks.texts))):
        box, is_long = blocks.box_of[at], len(blocks.texts[at].encode()) > _LONGEST_BYLINE
        paragraphs += is_long
        tag = blocks.tags[box]
        if paragraphs > _PARAGRAPHS_BEFORE_BYLINE or _is_linked_heading(blocks, at):
            return
        begun = takewhile(lambda one: blocks.starts[one] >= start, blocks.ancestors(box))
        if not (is_long or tag == "row" or any(COMMENTS & names.kinds[one] for one in begun)):
            yield at


def _is_linked_heading(blocks: Blocks, at: int) -> bool:
    """As an entry of a list has. Some themes set the link to the author as one."""
    is_linked = blocks.tags[blocks.box_of[at]] in HEADINGS and _ALL_LINKED.match(blocks.marked[at])
    return bool(is_linked and not _within(blocks, at, "a[rel~=author], a[href*='/author']"))


def _shares_box(blocks: Blocks, block: int, heading: int) -> bool:
    """Not so today's date at the top of a newspaper's every page."""
    return any(
        blocks.ends[box] > heading and blocks.starts[box] for box in blocks.ancestors(blocks.box_of[block])
    )


def published(stated: Stated, blocks: Blocks, byline: list[int], url: str, zone: tzinfo) -> datetime | None:
    """With the page's own offset, if it gives one, and else in `zone`."""
    now = datetime.now(UTC)

    def candidates() -> Iterator[str]:
        yield from stated.each(*_DATE_PLACES)
        for at in byline:
            yield from _shown_dates(blocks, at)
        marked = next((node for node in blocks.times if _is_marked_published(node)), None)
        if marked and len(blocks.nodes[0].css("h2 a, h3 a")) < _LINKED_HEADINGS_OF_LIST:
            yield marked.attributes.get("datetime") or ""
        if found := _IN_URL.search(url):
            yield "-".join(found.groups())

    moments = (_moment(text, now, zone) for text in candidates())
    return next((one for one in moments if one and _EARLIEST < one < now + timedelta(days=2)), None)


def _is_marked_published(time: LexborNode) -> bool:
    attributes = time.attributes
    return (
        "pubdate" in attributes
        or "publish" in f"{attributes.get('itemprop')} {attributes.get('class')}".lower()
    )


def _shown_dates(blocks: Blocks, at: int) -> Iterator[str]:
    text = blocks.texts[at]
    label = blocks.texts[at - 1] if at and len(blocks.texts[at - 1]) < 20 else ""
    found = _IN_NUMBERS.search(text) or _IN_WORDS.search(text)
    before = text[: found.start()] if found else text
    if _OTHER_DATE.search(before or label) and not _SAYS_PUBLISHED.search(before):
        return
    for node in _within(blocks, at, "time[datetime]") if blocks.times else ():
        yield node.attributes["datetime"] or ""
    is_sentence = (
        text.endswith((".", "。")) and len(text.encode()) > 45 and not _SAYS_PUBLISHED.search(before)
    )
    if found and not is_sentence:
        yield found[0]


def _within(blocks: Blocks, at: int, css: str) -> list[LexborNode]:
    box = blocks.box_of[at]
    return blocks.nodes[box].css(css) if box and blocks.ends[box] - blocks.starts[box] <= _AFTER_TITLE else []


def _moment(text: str, now: datetime, zone: tzinfo) -> datetime | None:
    """Only a whole date counts: "2020" and "3 hours ago" do not."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.replace(microsecond=0, tzinfo=moment.tzinfo or zone)
    from hotspider.parsing.times import parse_time  # which most pages need not wait for

    if found := _IN_WORDS.search(_YEAR_FIRST.sub(r"\2 \1", text)):
        month, day = _MONTHS.index((found[1] or found[4]).lower()) + 1, found[2] or found[3]
        whole = parse_time(text, now, zone, in_words=False) if ":" in text else None
        return whole or _moment(f"{found[5]}-{month}-{day}", now, zone)
    found = _IN_NUMBERS.search(text)
    exact = found and (
        parse_time(text, now, zone, in_words=False) or parse_time(found[0], now, zone, in_words=False)
    )
    if found and not exact and (parts := re.fullmatch(r"(\d\d?)\D(\d\d?)\D(\d{4})", found[0])):
        day, month = sorted(
            map(int, parts.group(1, 2)), reverse=True
        )  # 03/04/2026 could be either of two days
        return _moment(f"{parts[3]}-{month}-{day}", now, zone) if day > 12 or day == month else None
    return exact.astimezone(zone) if exact else None


def author(stated: Stated, blocks: Blocks, byline: list[int]) -> str | None:
    """Several are parted by commas."""
    sites = {name.casefold() for name in stated.each("og:site_name", "site.name")}

    def candidates() -> Iterator[list[str]]:
        yield from map(stated.all, _AUTHOR_PLACES)
        searched = set[int]()
        for at in byline:
            text = blocks.texts[at]
            if at and blocks.texts[at - 1].lower() in _LABELS_OF_AUTHOR:
                text = f"By {text}"
            if found := _BY.search(text):
                yield [_AFTER_NAME.sub("", found[1] or found[2])]
            if not text.endswith(".") and blocks.box_of[at] not in searched:
                searched.add(blocks.box_of[at])
                yield [_shown_text(node) for node in _within(blocks, at, _MARKED_AUTHOR)[:1]]

    for names in candidates():
        names = [re.sub(r"^(?:written |posted )?by:? ", "", name, flags=re.IGNORECASE) for name in names]
        if names := [
            name
            for name in dict.fromkeys(names)
            if 1 < len(name) <= _LONGEST_NAME and name.casefold() not in sites and not _NOBODY.search(name)
        ]:
            return ", ".join(names)
    return None


def _shown_text(node: LexborNode) -> str:
    return collapse(ANY_MARK.sub("", node.text()))
