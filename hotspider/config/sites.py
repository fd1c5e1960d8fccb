"""`kind: site`: a whole-site crawl."""

import re
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from hotspider.config.fields import Picks, check_fields
from hotspider.config.selectors import MarkupSelector
from hotspider.config.source import Revisit, RevisitOrInterval, Source
from hotspider.config.values import ConfigModel, KeptSize, OneOrMore, WebUrl


class Focus(ConfigModel):
    """Fetch the most promising links first."""

    keywords: OneOrMore[str] = Field(min_length=1)
    """The words of the topic."""


class Changes(ConfigModel):
    """What counts as a change of a page."""

    within: MarkupSelector | None = None
    """Compare only the text inside this selector."""
    ignore: OneOrMore[MarkupSelector] = []
    """Leave out the elements that these selectors match, such as a clock."""
    ignore_text: OneOrMore[re.Pattern[str]] = []
    """Leave out the text that these regexes match."""
    keep: int = Field(10, ge=0, le=100)
    """How many of a page's latest changes to keep, each with its diff."""


class SiteSource(Source):
    """A whole site, stored page by page."""

    is_one_page: ClassVar[bool] = False
    kind: Literal["site"] = "site"
    """Marks the file as a site."""
    start_urls: OneOrMore[WebUrl] = Field(min_length=1)
    """Where to begin. The crawl stays on these URLs' hosts."""
    allow: OneOrMore[re.Pattern[str]] = []
    """Follow only URLs that match one of these regexes."""
    deny: OneOrMore[re.Pattern[str]] = []
    """Never follow a URL that matches one of these regexes."""
    max_depth: int | None = Field(None, ge=0)
    """The most links from a start URL or sitemap entry, by the shortest path. 0 is the start URLs alone."""
    max_pages: int | None = Field(None, ge=1)
    """The most pages of this source in the store."""
    sitemaps: bool | OneOrMore[WebUrl] = True
    """`true` for those that robots.txt names, `false`, or their URLs."""
    ascend: bool = False
    """Also visit each URL's parent paths."""
    mime_types: OneOrMore[str] = ["text/html", "application/xhtml+xml"]
    """The media types to download. `text/*` is a wildcard."""
    ignore_params: OneOrMore[str] = []
    """More query parameters that do not make a different page, beside tracking and session ones."""
    focus: Focus | None = None
    """Fetch the most relevant pages first."""
    fields: dict[str, Picks] = {}
    """Values to read from each HTML page, as for lists. They go under `extra`; `title` replaces the title."""
    scholarly: bool = False
    """Store each article's title, authors, DOI, date and abstract, and the text of its PDF."""
    article: bool = True
    """Keep a page's main content as its text and Markdown. `false` keeps all the visible text."""
    warc: Path | None = None
    """A folder for WARC archives of the responses."""
    warc_max_size: KeptSize | None = Field(None, gt=0)
    """Delete the oldest archives beyond this size, such as `20GB`. Default: keep them all."""
    changes: Changes = Changes()
    """Which differences between two visits of a page count as a change."""
    never_ignore: OneOrMore[MarkupSelector] = []
    """Any difference inside these selectors is a change, even one that looks like noise."""
    revisit: RevisitOrInterval = Revisit(initial=86400, min=3600, max=90 * 86400)
    """How often to come back to each page."""
    _awaited: list[str] = PrivateAttr([])

    @property
    def awaited(self) -> list[str]:
        """The fields without which its watch would be silent for ever."""
        return self._awaited

    def expect(self, names: list[str]) -> None:
        self._awaited = names

    @model_validator(mode="before")
    @classmethod
    def _start_urls_alone(cls, keys: Any) -> Any:
        """A sitemap's entries have depth 0 too, so they come only if they are asked for."""
        is_alone = isinstance(keys, dict) and str(keys.get("max_depth")) == "0"
        return {"sitemaps": False, **keys} if is_alone else keys

    @model_validator(mode="after")
    def _has_valid_fields(self) -> Self:
        check_fields(self.fields, ["html"])
        return self
