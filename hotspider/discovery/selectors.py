"""Short CSS selectors for elements, preferring the names that outlive a site's next release."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from os.path import commonprefix

from hotspider.config.selectors import compile_css
from hotspider.parsing.markup import Element

# A selector's cost is how likely it is to break, or to puzzle its reader.
Costed = tuple[float, str]

_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_HASH = r"(?=[\w-]*\d[\w-]*[A-Za-z]|[\w-]*[A-Z][a-z]?[A-Z]|[\w-]*[A-Z][\w-]*\d)"
_NAME_AND_HASH = re.compile(rf"([A-Za-z][A-Za-z_-]{{3,}}?(?:_+|--)){_HASH}[A-Za-z\d][\w-]{{4,7}}")
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|emotion|astro)-|\d{3}|\d[A-Za-z]+\d|^_|^[a-z]{1,2}[A-Z]\w{3,5}$"
)
_UTILITY = re.compile(
    r"-?(?:[mp][trblxyse]?|[whzdf]|gap|space|text|font|bg|border|rounded|shadow|flex|grid|col|items|justify|lh"
    r"|leading|tracking|overflow|min|max|float|color|align|position|line|tmp|inline|opacity|transition)(?:-.*|\d+)?"
    r"|block|relative|absolute|group|truncate|clearfix|cf|f[lr]|left|right|hidden|underline"
)
_STATE = re.compile(r"odd|even|first|last|active|current|selected|on|(?:is|has)-.*")
_NAMING_ATTRIBUTES = ("itemprop", "data-testid", "data-test", "data-e2e", "role", "slot")
_TELLING_TAGS = {
    "a",
    "article",
    "li",
    "tr",
    "dd",
    "main",
    "table",
    "ol",
    "time",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
}
_MOST_TRIES = 40
_MOST_JOINED = 4
_LARGE_PAGE = 15_000


def tag_of(element: Element) -> str:
    return str(element.tag) if _PLAIN_NAME.fullmatch(element.tag) else "*"


def steps(element: Element) -> list[Costed]:
    """The selectors without combinators that match an element."""
    tag = tag_of(element)
    found = [(1.0 if tag in _TELLING_TAGS else 2.0, tag), *_by_class(tag, element.get("class", ""))]
    for attribute in _NAMING_ATTRIBUTES:
        if _PLAIN_NAME.fullmatch(value := element.get(attribute, "")) and not _GENERATED.search(value):
            found.append((1.0, f"{tag}[{attribute}={value}]"))
    return found


@lru_cache(maxsize=4096)
def _by_class(tag: str, classes: str) -> list[Costed]:
    found = []
    for name in filter(_PLAIN_NAME.fullmatch, classes.split()):
        if hashed := _NAME_AND_HASH.fullmatch(name):
            found.append((1.5, f"{tag}[class*={hashed[1]}]"))
        elif not _GENERATED.search(name) and not _STATE.fullmatch(name):
            found.append((3.5 if _UTILITY.fullmatch(name) else 0.9, f"{tag}.{name}"))
    return sorted(found, key=lambda step: step[0])[:4]


def class_of(element: Element) -> str | None:
    """The selector for the name that tells most about an element, if it has one."""
    return next((step for cost, step in steps(element)[1:] if cost < 2), None)


def is_blank(element: Element) -> bool:
    """Such an element gives no entry, so it does not matter whether a selector of rows finds it."""
    return not len(element) and not (element.text or "").strip()


def position(element: Element) -> Costed:
    earlier = sum(1 for _ in element.itersiblings(element.tag, preceding=True))
    return (2.5 if element.tag == "td" else 6.0), f"{tag_of(element)}:nth-of-type({earlier + 1})"


def inside(row: Element, most: int = 150) -> dict[str, tuple[float, Element]]:
    """Selectors that match in a row, each with its cost and the first element that it finds."""
    found: dict[str, tuple[float, Element]] = {".": (1.0, row)}
    contexts: dict[Element, list[Costed]] = {}
    for element in islice(row.iter("*"), most):
        above = contexts.get(element.getparent(), [])
        own = steps(element) if element is row else [*steps(element), position(element)]
        nested = [(cost + extra, f"{outer} {step}") for cost, outer in above[-12:] for extra, step in own]
        # A deep link is not named by its far ancestors, but it must not be overlooked when it comes first.
        if element.tag == "a":
            nested += [(cost + 9, f"{outer} a") for cost, outer in above[:-12]]
        for cost, selector in (*own, *nested):
            found.setdefault(selector, (cost + 5 * (element is row), element))
        contexts[element] = [] if element is row else [*above[-60:], *own]
    return found


def for_rows(rows: Sequence[Element]) -> str:
    """The cheapest selector that finds these rows and no others, else the one that comes nearest."""
    choices = [_nearest(rows)]
    if choices[0][0] or choices[0][1].count(">") > 3:
        kinds = defaultdict(list)
        for row in rows:
            kinds[min(steps(row)), min(steps(row.getparent())), len(list(row.iterancestors()))].append(row)
        if 1 < len(kinds) <= _MOST_JOINED:
            parts = [_nearest(part, allowed=rows) for part in kinds.values()]
            joined = ", ".join(dict.fromkeys(selector for _, selector in parts))
            choices.append((sum(errors for errors, _ in parts), joined))
    return min(choices, key=lambda choice: (choice[0], len(choice[1])))[1]


def _nearest(rows: Sequence[Element], allowed: Sequence[Element] = ()) -> tuple[int, str]:
    """A selector, after the number of elements that it wrongly finds or misses."""
    root, wanted = rows[0].getroottree().getroot(), set(rows)
    tries = _MOST_TRIES if root.xpath("count(//*)") < _LARGE_PAGE else _MOST_TRIES // 5
    cheapest = [selector for _, selector in sorted(set(_row_selectors(rows)))[:tries]]
    errors = {}
    for selector in (*cheapest, *_paths(rows)):
        found = set(compile_css(selector)(root))
        errors[selector] = len(wanted - found) + sum(
            not is_blank(each) for each in found.difference(wanted, allowed)
        )
        if not errors[selector]:
            break
    best = min(errors, key=errors.__getitem__)
    return errors[best], best


def _shared_steps(elements: Sequence[Element]) -> set[Costed]:
    shared = set.intersection(*(set(steps(element)) for element in elements))
    if len(elements) == 1 and _PLAIN_NAME.fullmatch(name := elements[0].get("id", "")):
        shared |= set() if _GENERATED.search(name) else {(0.8, f"#{name}")}
    return shared


def _levels(rows: Sequence[Element]) -> Iterator[list[Element]]:
    """The rows' parents, then their grandparents, and so on."""
    for level in zip(*(row.iterancestors() for row in rows), strict=False):
        yield list(dict.fromkeys(level))


def _row_selectors(rows: Sequence[Element]) -> Iterator[Costed]:
    own = _shared_steps(rows)
    # A bare tag may be exact today, but will match whatever the site adds tomorrow.
    yield from ((cost if step != rows[0].tag else cost + 2.5, step) for cost, step in own)
    hrefs = [next((link.get("href", "") for link in row.iter("a")), "") for row in rows]
    if folder := re.match(r"[\w:/.-]*[A-Za-z][\w-]*/", commonprefix(hrefs), re.ASCII):  # noqa: RUF071
        link = f'a[href^="{folder[0]}"]'
        yield 5.0, link if rows[0].tag == "a" else f"{tag_of(rows[0])}:has({link})"
    between = ""
    for height, level in enumerate(islice(_levels(rows), 8)):
        # A browser adds the tbody that a page leaves out, so a selector should not depend on it.
        for outer_cost, outer in _shared_steps(level) - {(2.0, "tbody")}:
            for cost, step in own:
                total = outer_cost + cost + 0.2 * height + (outer == level[0].tag)
                yield total + 0.1, f"{outer} {step}"
                yield total + 0.5 * height + 2 * (rows[0].tag == "tr"), f"{outer} > {between}{step}"
        between = f"{tag_of(level[0])} > {between}"


def _paths(rows: Sequence[Element]) -> Iterator[str]:
    """Ever longer chains of parents, told apart by position: the last resort."""
    path = min(_shared_steps(rows) or {(0, "*")})[1]
    for level in _levels(rows):
        step = min(_shared_steps(level) or {(0, "*")})[1]
        if len(level) == 1 and not step.startswith("#") and len(level[0].xpath(f"../{tag_of(level[0])}")) > 1:
            step += position(level[0])[1].removeprefix(tag_of(level[0]))
        path = f"{step} > {path}"
        yield path
