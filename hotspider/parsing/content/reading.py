"""Reads the content of an HTML page from its tree."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from hotspider.parsing.content.blocks import take_blocks
from hotspider.parsing.content.byline import author, byline_blocks, published
from hotspider.parsing.content.markdown import Resolve, as_markdown
from hotspider.parsing.content.names import BoxNames
from hotspider.parsing.content.selection import main_blocks
from hotspider.parsing.content.stated import Stated
from hotspider.parsing.content.titles import own_title
from hotspider.parsing.html_tree import HtmlTree
from hotspider.parsing.urls import host_of

READER_VERSION = "3"
"""Raise it when pages would be read differently. Each is then read anew at its next visit, as no change."""


@dataclass(slots=True, kw_only=True)
class Content:
    title: str = ""
    text: str = ""
    """The main content, a line for each block."""
    markdown: str = ""
    published: datetime | None = None
    author: str | None = None
    whole_text: str = ""
    """All that a reader sees, with the menus."""
    kinds: str = ""
    """What it says that it is, in JSON-LD and Open Graph, in lower case."""

    def take_from(
        self, document: HtmlTree, stated: Stated, url: str, resolve: Resolve, zone: tzinfo, *, main_only: bool
    ) -> None:
        """It alters the tree's text, so read everything else first."""
        written, self.kinds = document.title, stated.kinds
        blocks = take_blocks(document)
        self.title = own_title(written, blocks, stated, host_of(url))
        names = BoxNames(blocks)
        byline = byline_blocks(blocks, names, self.title)
        self.published, self.author = (
            published(stated, blocks, byline, url, zone),
            author(stated, blocks, byline),
        )
        kept = main_blocks(blocks, names, stated, self.title) if main_only else list(range(len(blocks.texts)))
        self.text, self.whole_text = blocks.text(kept), blocks.whole_text
        self.markdown = as_markdown(blocks, kept, resolve)
