"""What the tags, classes, ids and roles of a page's boxes say of them."""

import re
from functools import lru_cache

from hotspider.parsing.content.blocks import Blocks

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
_NAME_KINDS = {word: kind for kind, words in enumerate(NAMES) for word in words.split()}
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_IDS_ARE_TITLES = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "dt", "p"})
_ASIDES = frozenset(
    _NAME_KINDS[word]
    for word in (
        "nav",
        "footer",
        "aside",
        "comment",
        "related",
        "share",
        "ad",
        "form",
        "modal",
        "pager",
        "tags",
    )
)
COMMENTS, SELDOM_SHOWN, _CONTROLS = (_NAME_KINDS[word] for word in ("comment", "noprint", "button"))
_BODY, _FOOTNOTE = len(NAMES), -1
_KINDS_OF_WORDS = {
    written: kind
    for word, kind in {**_NAME_KINDS, "footnote": _FOOTNOTE, "footnotes": _FOOTNOTE}.items()
    for written in (word, word.title(), word.upper())
}
_NAMES_BODY = re.compile(
    r"(?:entry|post|article|story|news|parser)[-_]{0,2}(?:content|body|text|output)$", re.I
)


class BoxNames:
    def __init__(self, blocks: Blocks) -> None:
        self.kinds: dict[int, tuple[int, ...]] = {}
        """For each box whose names mean something, their places in NAMES."""
        self.looks = [0]
        """For each box, a number that those with its tag and class share."""
        self.main = 0
        """The box that the page calls its main part."""
        self.asides: list[int] = []
        """The boxes that are named as something beside the content."""
        self.bodies: list[range] = []
        """The blocks of each box that is named as the body of a post or an article."""
        numbers: dict[tuple[str, str | None], int] = {}
        boxes = enumerate(zip(blocks.nodes, blocks.tags, strict=True))
        next(boxes, None)
        for box, (node, tag) in boxes:
            classes = role = own = None
            if attributes := node.attributes:
                classes, role = attributes.get("class"), attributes.get("role")
                # A section with only an id is named after its heading, which may well be "Cookies".
                own = (
                    None
                    if tag in _IDS_ARE_TITLES or (tag == "section" and not classes)
                    else attributes.get("id")
                )
            self.looks.append(numbers.setdefault((tag, classes), len(numbers)))
            if kinds := _kinds_of(tag, classes, role, own):
                if kinds[-1] == _BODY:
                    kinds, inside = kinds[:-1], range(blocks.starts[box], blocks.ends[box])
                    if inside and not (self.bodies and inside.start in self.bodies[-1]):
                        self.bodies.append(inside)
                self.kinds[box] = kinds
                if not self.main and "main" in (tag, role):
                    self.main = box
                elif tag == "aside" and self.bodies and blocks.starts[box] in self.bodies[-1]:
                    continue  # within an article it is a note or a quotation
                elif _CONTROLS in kinds or not _ASIDES.isdisjoint(kinds):
                    self.asides.append(box)

    @property
    def body(self) -> range:
        """The blocks of the page's one article, if it has named that."""
        return self.bodies[0] if len(self.bodies) == 1 else range(0)


@lru_cache(maxsize=10_000)
def _kinds_of(*names: str | None) -> tuple[int, ...]:
    kinds = set[int]().union(*map(_kinds_of_one, " ".join(filter(None, names)).split()))
    return () if _FOOTNOTE in kinds else tuple(sorted(kinds))  # they are often in an <aside>


@lru_cache(maxsize=20_000)
def _kinds_of_one(name: str) -> tuple[int, ...]:
    kinds = [_KINDS_OF_WORDS[word] for word in _NAME_WORD.findall(name) if word in _KINDS_OF_WORDS]
    is_body = name[-1] in "tyTY" and _NAMES_BODY.search(name)  # the last letter spares most the search
    return (*kinds, _BODY) if is_body else tuple(kinds)
