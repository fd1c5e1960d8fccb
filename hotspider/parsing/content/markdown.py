"""Blocks as Markdown, with GitHub's tables. Whatever a page's own words are, they stay words."""

import re
from collections.abc import Callable, Mapping
from itertools import groupby

from hotspider.parsing.content.blocks import (
    ANY_MARK,
    BOLD,
    CELL,
    CODE,
    CODE_END,
    HEADINGS,
    IMAGE,
    ITALIC,
    LABEL,
    LINK,
    LINK_END,
    STRUCK,
    STYLE_END,
    Blocks,
    without_marks,
)
from hotspider.parsing.decoding import collapse
from hotspider.parsing.html_tree import MARKS

Resolve = Callable[[str], str | None]

_SHAPES = HEADINGS | {"li", "blockquote"}
_DEEPEST = 10
_MOST_COLUMNS = 100
_STYLES = {BOLD: "**", ITALIC: "*", STRUCK: "~~"}
_IMAGE_SOURCES = ("data-src", "data-original", "data-lazy-src", "src")

_ALWAYS_SPECIAL = "\\`*[]<~"
_AMPERSAND = re.compile(r"&(?=#?\w+;)")
_UNDERSCORE = re.compile(r"_(?:(?<![^\W_]_)|(?![^\W_]))")
_OPENS_BLOCK = re.compile(r"\n( *\d{1,9}(?=[.)](?: |$))| *(?=[#>|=]|[-+](?:[ -]|$)))", re.MULTILINE)
_NUMBERED = re.compile(r"(?<=\d)\\(?=[.)])")
"""The escape that keeps a line from being a list's item, which a heading does not need."""
_CODE_SPAN = re.compile(rf"{CODE}([^{CODE}{CODE_END}\n]*+){CODE_END}")
_LINK = re.compile(rf"{LINK}(\d+){LABEL}( ?)([^{LINK}{LINK_END}\n]*+){LINK_END}")
_IMAGE = re.compile(rf"{IMAGE}(\d+){LABEL}")
_STYLED = re.compile(
    rf"([{BOLD}{ITALIC}{STRUCK}])([^{BOLD}{ITALIC}{STRUCK}{STYLE_END}{CELL}\n]*+){STYLE_END}"
)
_SPARE_LINK = re.compile(rf"{LINK}\d+{LABEL}")
_SPARE_MARKS = MARKS.replace(CELL, "")
_ENDS_ADDRESS = "".join(map(chr, range(0x21))) + "()<>\\|`\x7f"
_NEEDS_PERCENT = re.compile(f"[{re.escape(_ENDS_ADDRESS)}]")


def as_markdown(blocks: Blocks, numbers: list[int], resolve: Resolve) -> str:
    """Of the blocks with these numbers. `resolve` makes an address absolute, or refuses it."""
    lines = _inline(
        blocks, "\n".join([blocks.marked[one] for one in numbers if one not in blocks.code]), resolve
    )
    next_line = iter(lines).__next__
    tags, parents, box_of = blocks.tags, blocks.parents, blocks.box_of
    layout, parts, last = _Layout(blocks), list[str](), -2
    for table, run in groupby(numbers, lambda one: tags[box := box_of[one]] == "row" and parents[box] + 1):
        for number in run:
            if table:
                text = _table([next_line() for _ in (number, *run)])
            elif number in blocks.code:
                text = _fenced(blocks, number)
            else:
                text = next_line()
            if text:
                is_broken = last == number - 1 and number in blocks.after_break
                parts.append(layout.place(text, box_of[number], is_broken=is_broken))
                last = number
    return "".join(parts).lstrip("\n")


def text_as_markdown(text: str) -> str:
    """Of text that has no markup, such as a PDF's."""
    return _OPENS_BLOCK.sub(r"\n\1\\", "\n" + _escaped(text))[1:]


class _Layout:
    """Sets each block in the list items, quotations and heading that are around it."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._shapes: list[tuple[int, ...]] = [()]
        for box, (tag, parent) in enumerate(zip(blocks.tags[1:], blocks.parents[1:], strict=True), 1):
            outer = self._shapes[parent]
            self._shapes.append((*outer, box) if tag in _SHAPES and len(outer) < _DEEPEST else outer)
        self._indents: dict[int, str] = {}
        self._counts: dict[int, int] = {}
        self._last: tuple[int, ...] = ()

    def place(self, text: str, box: int, *, is_broken: bool) -> str:
        """With the gap that goes before it."""
        shapes, last = self._shapes[box], self._last
        self._last = shapes
        if not shapes:
            return f"  \n{text}" if is_broken else f"\n\n{text}"
        first = rest = gap = ""
        is_tight = False
        for shape in shapes:
            tag = self._blocks.tags[shape]
            if tag in HEADINGS:
                if "\n" in text:
                    continue
                if is_broken:
                    return f" {text}"
                text = f"{'#' * int(tag[1])} {_NUMBERED.sub('', text)}"
                break
            if (indent := self._indents.get(shape)) is None:
                marker = "> " if tag == "blockquote" else self._marker(shape)
                indent = self._indents[shape] = marker if tag == "blockquote" else " " * len(marker)
                first += marker
                is_tight = tag == "li" and bool(last) and self._blocks.tags[last[-1]] == "li"
                # Only a list that starts at 1 can interrupt a paragraph: CommonMark, 5.3.
                is_tight = is_tight and (marker in ("- ", "1. ") or len(shapes) <= len(last))
                is_tight = is_tight and self._blocks.parents[last[0]] == self._blocks.parents[shapes[0]]
            else:
                first, gap = first + indent, gap + indent
            rest += indent
        before = "  \n" if is_broken else "\n" if is_tight else f"\n{gap.rstrip()}\n"
        return before + first + text.replace("\n", f"\n{rest}")

    def _marker(self, item: int) -> str:
        holder = self._blocks.parents[item]
        if self._blocks.tags[holder] != "ol":
            return "- "
        if holder not in self._counts:
            start = self._blocks.nodes[holder].attributes.get("start") or ""
            self._counts[holder] = int(start) - 1 if start.isdecimal() and len(start) < 9 else 0
        self._counts[holder] += 1
        return f"{self._counts[holder]}. "


def _inline(blocks: Blocks, marked: str, resolve: Resolve) -> list[str]:
    """All the blocks at once, a line for each."""

    def image(found: re.Match[str]) -> str:
        attributes = blocks.images[int(found[1])].attributes
        written = filter(None, map(attributes.get, _IMAGE_SOURCES))
        url = next(filter(None, map(resolve, written)), None) if _shows(attributes) else None
        return f"![{_escaped(collapse(attributes.get('alt') or ''))}]({_address(url)})" if url else ""

    parts = _CODE_SPAN.split(marked) if CODE in marked else [marked]
    parts[::2] = _escaped("\0".join(parts[::2])).split("\0")
    parts[1::2] = map(_code_span, parts[1::2])
    text = "\n" + "".join(parts)
    text = _IMAGE.sub(image, text) if IMAGE in text else text
    text = _with_links(text, blocks.hrefs, resolve) if LINK in text else text
    for _ in range(2):  # one style may stand inside another
        text = _STYLED.sub(_styled, text) if STYLE_END in text else text
    text = without_marks(_SPARE_LINK.sub("", text) if LINK in text else text, _SPARE_MARKS)
    return list(map(str.strip, _OPENS_BLOCK.sub(r"\n\1\\", text)[1:].split("\n")))


def _with_links(text: str, hrefs: list[str], resolve: Resolve) -> str:
    parts = _LINK.split(text)
    written = [hrefs[int(number)] for number in parts[1::4]]
    urls = {href: url for href in set(written) if href and (url := resolve(href))}
    if any(map("".join(urls.values()).__contains__, _ENDS_ADDRESS)):
        urls = {href: _address(url) for href, url in urls.items()}
    done = [parts[0]]
    for href, space, words, after in zip(written, parts[2::4], parts[3::4], parts[4::4], strict=True):
        if href in urls and (label := words.rstrip()):
            before = space or ("\u200b" if done[-1][-1:] == "!" else "")  # or it is an image
            done.append(f"{before}[{label}]({urls[href]}){words[len(label) :]}{after}")
        else:
            done.append(space + words + after)
    return "".join(done)


def _escaped(text: str) -> str:
    for special in _ALWAYS_SPECIAL:
        if special in text:
            text = text.replace(special, f"\\{special}")
    text = _AMPERSAND.sub(r"\\&", text) if "&" in text else text
    return _UNDERSCORE.sub(r"\\_", text) if "_" in text else text


def _address(url: str) -> str:
    return _NEEDS_PERCENT.sub(lambda character: f"%{ord(character[0]):02X}", url)


def _shows(image: Mapping[str, str | None]) -> bool:
    """Not so a pixel that counts readers."""
    return not {image.get("width"), image.get("height")} & {"0", "1"}


def _code_span(code: str) -> str:
    if not code.isprintable():
        code = ANY_MARK.sub(lambda mark: CELL * (mark[0] == CELL), code)
    if "`" not in code:
        return f"`{code}`" if code.strip() else code
    fence = _fence(code, 1)
    return f"{fence} {code} {fence}"


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _styled(found: re.Match[str]) -> str:
    """CommonMark, 6.2: it may not end on a space, nor on punctuation that a letter follows."""
    words, mark = found[2].strip(), _STYLES[found[1]]
    before, _, after = found[2].partition(words) if words else ("", "", "")
    text, start, end = found.string, found.start(), found.end()
    if (
        not words
        or (not (before or words[0].isalnum()) and text[start - 1].isalnum())
        or (not (after or words[-1].isalnum()) and text[end : end + 1].isalnum())
    ):
        return found[2]
    return f"{before}{mark}{words}{mark}{after}"


def _table(lines: list[str]) -> str:
    """The first row is the head, as Markdown has no table without one."""
    rows = [[cell.strip() for cell in line.replace("|", "\\|").split(CELL)[1:]] for line in lines]
    if not (rows := list(filter(any, rows))):
        return ""
    width = max(map(len, rows))
    rows.insert(1, ["---"] * width)
    widths = [width, width, *[min(width, _MOST_COLUMNS)] * (len(rows) - 2)]
    return "\n".join(
        f"| {' | '.join(row + [''] * (wanted - len(row)))} |"
        for row, wanted in zip(rows, widths, strict=True)
    )


def _fenced(blocks: Blocks, number: int) -> str:
    code = blocks.code[number]
    fence = _fence(code, 3)
    return f"{fence}{blocks.languages.get(number, '')}\n{code}\n{fence}"
