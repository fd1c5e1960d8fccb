"""Where each line of a page's text stands in its markup. It is worked out only for a page that differs."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from lxml import etree

from hotspider.config.selectors import compile_selector
from hotspider.parsing.decoding import BLOCKS
from hotspider.parsing.markup import Element, is_element, parse_html
from hotspider.parsing.urls import path_and_query, resolve

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt")
_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")  # one with digits is seldom the same twice
_FRAME = re.compile(r"(?:site|page)[-_]?(?:header|footer)|^(?:header|footer|masthead|colophon)$")
_SIDE = re.compile("sidebar|widget")
_BOX_NAME = re.compile(
    r"(?:recent|latest)[-_]?(?:posts|entries|comments)|related|popular|trending|recommend|most[-_]?read"
    r"|tag[-_]?cloud|(?:widget_|wp-block-)(?:archive|categories|calendar)|post-navigation|upsell|sponsored"
    r"|advert|(?<![a-z])ads?(?![a-z])",
    re.IGNORECASE,
)
_BOX_TITLE = re.compile(
    r"(?:recent (?:posts|comments)|(?:related|popular|trending|recommended|similar)(?: \w+){0,2}"
    r"|most (?:read|popular|viewed)|you (?:may|might) also like|customers also \w+|advertisement|sponsored"
    r"|(?:相关|相關|热门|熱門|推荐|推薦)(?:文章|阅读|閱讀|新闻|新聞|推荐|推薦|商品|内容)|猜你喜欢|近期文章|[最近][新期]评论"
    r"|(?:点击|阅读)排行榜?|广告)\W*",
    re.IGNORECASE,
)
_LARGEST_BOX = 0.5
_SEARCH_WINDOW = 200_000
_MOST_MISSES = 500


@dataclass(frozen=True, slots=True)
class Spot:
    place: str = ""
    """A selector for the line and those like it."""
    link: str | None = None
    """Where the line, or the start of it, leads."""
    has_link: bool = False
    is_heading: bool = False
    is_item: bool = False
    """It is in a row of a list."""
    in_frame: bool = False
    """It is in the site's header or footer."""
    in_box: bool = False
    """It is in a box that says of itself that it advertises other pages."""
    is_heeded: bool = False


class Layout:
    """Lines are given by their numbers. One that is not found in the markup has an empty Spot."""

    def __init__(
        self, lines: Sequence[str], html: str = "", url: str = "", main: str = "", heeded: Sequence[str] = ()
    ) -> None:
        root = parse_html(html)
        self._lines, self._url, self._main = lines, url, set(main.splitlines())
        self._heeded = {one for css in heeded for one in compile_selector(css)(root) if is_element(one)}
        self._holders = dict(_holders(root, lines))
        self._spans: dict[Element, range] = {}
        for number, holders in self._holders.items():
            for one in (holders[0], *holders[0].iterancestors()):
                self._spans[one] = range(self._spans[one].start if one in self._spans else number, number + 1)
        self.sections = set(self._find_sections())
        self._sizes = [0, *accumulate(map(len, lines))]
        self._boxed = {number for box in self._boxes() for number in box}
        self.spots = [self._spot(number) for number in range(len(lines))]

    def is_main(self, number: int) -> bool:
        return not self._main or self._lines[number] in self._main

    def groups(self) -> set[range]:
        """The lines that belong together: a heading and what is under it, or a card."""
        return {*self.sections, *filter(None, map(self.card, self._holders))}

    def card(self, number: int) -> range:
        """The lines of the smallest element that holds more than this one."""
        holder = self._holders[number][0] if number in self._holders else None
        above = () if holder is None else (holder, *holder.iterancestors())
        return next((self._spans[one] for one in above if len(self._spans[one]) > 1), range(0))

    def _find_sections(self) -> Iterator[range]:
        ends: dict[tuple[Element | None, str], int] = {}
        for heading, span in reversed(self._spans.items()):
            if heading.tag in _HEADINGS:
                parent = heading.getparent()
                later = (ends.get((parent, tag)) for tag in _HEADINGS if tag <= heading.tag)
                yield range(span.start, min(filter(None, later), default=self._spans[parent].stop))
                ends[parent, heading.tag] = span.start

    def _boxes(self) -> Iterator[range]:
        """What is the page's own content is no box, whatever it is called. On a home page, most is."""
        is_home = path_and_query(self._url) == ("/", "") if self._url else False
        named = {span for one, span in self._spans.items() if _BOX_NAME.search(_names(one))}
        titled = {span for span in self.groups() if _BOX_TITLE.fullmatch(self._lines[span.start][:60])}
        for span in named | titled:
            above = list(self._holders[span.start][0].iterancestors())
            is_aside = any(
                one.tag in ("aside", "footer", "nav") or _SIDE.search(_names(one)) for one in above
            )
            size = self._sizes[span.stop] - self._sizes[span.start]
            in_main = sum(len(self._lines[number]) for number in span if self._lines[number] in self._main)
            if size < _LARGEST_BOX * self._sizes[-1] and (is_aside or not (is_home or in_main > size / 2)):
                yield span

    def _spot(self, number: int) -> Spot:
        if not (holders := self._holders.get(number)):
            return Spot()
        above = [holders[0], *holders[0].iterancestors()]
        link = next((one for one in above if one.tag == "a"), None)
        block = next((index for index, one in enumerate(above) if one.tag in BLOCKS), 0)
        tags = {one.tag for one in above}
        return Spot(
            place=_selector(above[block:]),
            link=None if link is None else resolve(link.get("href", ""), self._url),
            has_link=link is not None or any(one.tag == "a" for one in holders),
            is_heading=not tags.isdisjoint(_HEADINGS),
            is_item=link is not None or not tags.isdisjoint(("li", "tr")),
            in_frame=bool(tags & {"header", "footer"} and not tags & {"main", "article"})
            or any(_FRAME.search(one.get("id", "")) for one in above),
            in_box=number in self._boxed,
            is_heeded=not self._heeded.isdisjoint([*above, *holders]),
        )


def _holders(root: Element, lines: Sequence[str]) -> Iterator[tuple[int, list[Element]]]:
    """The elements that hold each line's text."""
    pieces = [(bare, holder) for text, holder in _texts(root) if (bare := _bare(text or ""))]
    starts = [0, *accumulate(len(text) for text, _ in pieces)]
    whole, at, misses = "".join(text for text, _ in pieces), 0, 0
    for number, line in enumerate(lines):
        if not (bare := _bare(line)) or misses > _MOST_MISSES:
            continue
        if (found := whole.find(bare, at, at + len(bare) + _SEARCH_WINDOW)) < 0:
            misses += 1
            continue
        at = found + len(bare)
        first, last = bisect_right(starts, found) - 1, bisect_right(starts, at - 1)
        yield number, [holder for _, holder in pieces[first:last]]


def _bare(text: str) -> str:
    """Without the spaces and signs that reading adds between cells, and before a power or cents."""
    return "".join(text.split()).replace("|", "").replace("^", "").replace(".", "")


def _texts(root: Element) -> Iterator[tuple[str | None, Element]]:
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        if event != "start":
            yield element.tail, element.getparent() if element is not root else root
        elif element.tag in ("script", "style", "title"):
            walk.skip_subtree()
        else:
            yield element.text, element


def _names(element: Element) -> str:
    return f"{element.get('id', '')} {element.get('class', '')}" if element.tag != "body" else ""


def _selector(chain: list[Element]) -> str:
    steps = []
    for element in islice(chain, 4):
        tag = element.tag if re.fullmatch(r"[a-z][\w-]*", element.tag) else "*"
        if _NAME.fullmatch(element.get("id", "")) and tag != "body":
            steps.append(f"#{element.get('id')}")
            break
        first = next(iter(element.get("class", "").split()), "") if tag != "body" else ""
        steps.append(f"{tag}.{first}" if _NAME.fullmatch(first) else tag)
        if tag == "body":
            break
    return " > ".join(reversed(steps))
