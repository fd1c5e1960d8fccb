"""An HTML page parsed once, with its elements by name and the text that a reader would see."""

from collections import defaultdict

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from hotspider.parsing.text import BLOCKS, CELLS, LINE_STARTS, collapse

_UNSEEN = frozenset(
    {"script", "style", "iframe", "noframes", "noembed", "title", "desc", "datalist", "rp", "rt"}
)
# React streams a page's real content in hidden elements whose ids start with "S:".
_HIDDEN = '[hidden]:not([id^="S:"],[hidden=until-found]),[style*="display:none"],[style*="display: none"]'
_LONGEST_NOSCRIPT_NOTICE = 300
_BREAK = "\x1e"


class HtmlTree:
    def __init__(self, html: str) -> None:
        self._tree = LexborHTMLParser(html.encode(errors="replace"), options=LexborDocumentOptions.WO_EVENTS)
        # One pass that sorts every element costs less than lexbor's matching of forty tag selectors.
        # Spans never matter, and are half of all elements on a page of highlighted code.
        elements: defaultdict[str | None, list[LexborNode]] = defaultdict(list)
        for node in self._tree.css(":not(span)"):
            elements[node.tag].append(node)
        self._elements = elements

    def all(self, tag: str) -> list[LexborNode]:
        return self._elements.get(tag, [])

    def css(self, css: str) -> list[LexborNode]:
        return self._tree.css(css)

    def has(self, css: str) -> bool:
        return self._tree.css_first(css) is not None

    @property
    def html(self) -> str:
        return self._tree.html or ""

    @property
    def title(self) -> str:
        titles = [node for node in self.all("title") if not is_child_of(node, "svg")] or self.all("h1")
        return collapse(titles[0].text()) if titles else ""

    def take_text(self) -> str:
        """The visible text, a line for each block. It alters the tree, so read everything else first."""
        body = self._tree.body
        if body is None:
            return ""
        for tag, nodes in self._elements.items():
            if tag in BLOCKS:
                for node in nodes:
                    node.insert_before(_BREAK)
                    node.insert_after(_BREAK)
            elif tag in LINE_STARTS or tag in CELLS:
                separator = " " if tag in CELLS else _BREAK
                for node in nodes:
                    node.insert_before(separator)
        for node in self._unseen(body):
            node.decompose(recursive=False)
        for node in self.all("pre"):
            node.replace_with(node.text().replace("\n", _BREAK))
        text = body.text().replace("\n", " ").replace("\t", " ").replace("\xa0", " ")
        lines = filter(None, map(str.strip, text.split(_BREAK)))
        return "\n".join([collapse(line) if "  " in line else line for line in lines])

    def _unseen(self, body: LexborNode) -> list[LexborNode]:
        nodes = [node for tag in _UNSEEN.intersection(self._elements) for node in self._elements[tag]]
        # Some forums serve their whole content in <noscript>; a short one only asks for JavaScript.
        nodes += [node for node in self.all("noscript") if len(node.text()) <= _LONGEST_NOSCRIPT_NOTICE]
        return nodes + [node for node in body.css(_HIDDEN) if node.tag != "body"]


def is_child_of(node: LexborNode, tag: str) -> bool:
    return node.parent is not None and node.parent.tag == tag
