"""What the tags, classes, ids and roles of a page's boxes say of them."""

import re

from hotspider.parsing.content.blocks import HEADINGS, Blocks

# Words, by what they tend to mean. The model knows each kind by its place here.
NAMES = (
    "nav navigation navbar menu menus submenu megamenu topbar subnav dropdown drawer offcanvas toolbar",
    "footer foot contentinfo copyright colophon bottom legal",
    "header head masthead banner top",
    "aside sidebar side complementary rail widget widgets",
    "main primary",
    "article post entry story blog news",
    "content body text prose richtext rich rte wysiwyg markdown editor txt cont",
    "comment comments respond disqus discussion",
    "reply replies message thread topic answer question forum postbody",
    "related recommended recommend recommendations similar popular trending more recent latest upsell hot",
    "share sharing social follow like rating vote actions tools",
    "ad ads advert advertisement sponsor sponsored promo cta",
    "newsletter subscribe subscription signup login register form search contact",
    "cookie cookies consent gdpr modal popup dialog overlay tooltip lightbox",
    "breadcrumb breadcrumbs crumb crumbs pagination pager prev next skip",
    "author byline bio meta date time info user profile signature avatar",
    "tags tag categories category labels filter filters facet facets sort",
    "toc contents",
    "figure figcaption caption credit gallery image video media",
    "product price description details detail spec specs features summary",
    "faq accordion tab tabs panel",
    "card teaser item tile grid excerpt",
    "review reviews testimonial testimonials carousel slider swiper slide",
    "hidden hide sr mobile noscript print noprint",
    "button btn select cart",
    "hero intro lead title heading headline subtitle",
    "table", "blockquote quote",
)  # fmt: skip
KIND_OF_WORD = {word: 1 << kind for kind, words in enumerate(NAMES) for word in words.split()}
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_IDS_ARE_TITLES = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "dt", "p"})
_ASIDE_WORDS = "nav footer aside comment related share ad form modal pager tags button"
_ASIDES = sum(KIND_OF_WORD[word] for word in _ASIDE_WORDS.split())
_MOST_REMEMBERED = 20_000
COMMENTS, SELDOM_SHOWN = KIND_OF_WORD["comment"], KIND_OF_WORD["noprint"]
_BODY, _FOOTNOTE = 1 << len(NAMES), 2 << len(NAMES)
_KIND_AS_WRITTEN = {
    written: kind
    for word, kind in {**KIND_OF_WORD, "footnote": _FOOTNOTE, "footnotes": _FOOTNOTE}.items()
    for written in (word, word.title(), word.upper())
}
_NAMES_BODY = re.compile(
    r"(?:entry|post|article|story|news|parser)[-_]{0,2}(?:content|body|text|output)$", re.I
)


class BoxNames:
    def __init__(self, blocks: Blocks) -> None:
        self.kinds = [0] * len(blocks.tags)
        """For each box, a bit for each place in NAMES that it has a word of."""
        self.looks = [0] * len(blocks.tags)
        """For each box, a number that those with its tag and class share."""
        self.main = 0
        """The box that the page calls its main part."""
        self.asides: list[int] = []
        """The boxes that are named as something beside the content."""
        self.bodies: list[range] = []
        """The blocks of each box that is named as the body of a post or an article."""
        known: dict[tuple[str, str | None], tuple[int, int]] = {}
        boxes = enumerate(zip(blocks.nodes, blocks.tags, blocks.starts, blocks.ends, strict=True))
        next(boxes, None)
        note_end = 0
        for box, (node, tag, start, end) in boxes:
            if start == end:
                continue
            attributes = node.attributes
            look = tag, attributes.get("class")
            if look not in known:
                known[look] = len(known) + 1, _kinds_of(f"{tag} {look[1] or ''}")
            self.looks[box], kinds = known[look]
            if "role" in attributes:
                kinds |= _kinds_of(attributes["role"] or "")
            # A section with only an id is named after its heading, which may well be "Cookies".
            if "id" in attributes and tag not in _IDS_ARE_TITLES and (tag != "section" or look[1]):
                kinds |= _kinds_of(attributes["id"] or "")
            if not kinds or kinds & _FOOTNOTE:  # footnotes are often in an <aside>
                continue
            self.kinds[box] = kinds
            if kinds & _BODY and not (self.bodies and start in self.bodies[-1]):
                self.bodies.append(range(start, end))
            if not self.main and (tag == "main" or attributes.get("role") == "main"):
                self.main = box
            elif tag == "aside" and self._is_note(blocks, box):
                note_end = max(note_end, end)
            elif kinds & (_ASIDES & ~KIND_OF_WORD["aside"] if start < note_end else _ASIDES):
                self.asides.append(box)

    def _is_note(self, blocks: Blocks, aside: int) -> bool:
        """It is within an article, or directly under a section's heading with its paragraphs."""
        if self.bodies and blocks.starts[aside] in self.bodies[-1]:
            return True
        section = blocks.parents[aside]
        first = blocks.box_of[blocks.starts[section]]
        has_heading = blocks.tags[first] in HEADINGS and blocks.parents[first] == section
        return blocks.tags[section] == "section" and has_heading

    @property
    def body(self) -> range:
        """The blocks of the page's one article, if it has named that."""
        return self.bodies[0] if len(self.bodies) == 1 else range(0)


_remembered: dict[str, int] = {}


def _kinds_of(names: str) -> int:
    kinds = 0
    for name in names.split():
        kind = _remembered.get(name)
        kinds |= _learn(name) if kind is None else kind
    return kinds


def _learn(name: str) -> int:
    kinds = _BODY if name[-1] in "tyTY" and _NAMES_BODY.search(name) else 0  # spares most the search
    for word in _NAME_WORD.findall(name):
        kinds |= _KIND_AS_WRITTEN.get(word, 0)
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.clear()
    _remembered[name] = kinds
    return kinds
