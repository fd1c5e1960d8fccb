"""What a crawl keeps of one page of a site, and where the page leads."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from hotspider.items import Page, utc_now
from hotspider.messages import Reply
from hotspider.parsing.compared import BEFORE_FIELDS, field_lines, file_lines, region_html, region_number
from hotspider.parsing.confinement import within_limits
from hotspider.parsing.content.blocks import take_blocks
from hotspider.parsing.content.markdown import text_as_markdown
from hotspider.parsing.content.reading import Content
from hotspider.parsing.content.stated import Stated
from hotspider.parsing.decoding import decode, decode_page
from hotspider.parsing.html_tree import HtmlTree, LinkResolver, find_acting_links, find_links, is_child_of
from hotspider.parsing.pdf import pdf_prose
from hotspider.parsing.prices import stated_offer
from hotspider.parsing.scholarly import article_metadata
from hotspider.parsing.urls import resolve

if TYPE_CHECKING:
    from hotspider.config.sites import SiteSource

AGENT = "hotspider"
WITHIN = "changes.within"
MAX_LINKS = 50_000
"""As many as one sitemap may hold."""

_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml", ""})
_TEXT_TYPE = re.compile(r"text/.*|application/(?:.*\+)?(?:json|xml)")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.IGNORECASE)
_SHELL_TEXT, _SHELL_LINKS = 200, 3
_FULL_PAGE_TEXT = 1000
_EMPTY_MOUNT_POINT = ":is(#app, #root, #__next, #__nuxt, app-root):empty"
_SETS_COOKIE = re.compile(r"document\.cookie\s*=[^=]")
_NAVIGATES = re.compile(r"location(?:\.href)?\s*=[^=]|location\.(?:reload|replace|assign)\(")


@dataclass(slots=True, kw_only=True)
class ParsedPage(Content):
    extra: dict[str, Any] = field(default_factory=dict)
    field_warnings: dict[str, str] = field(default_factory=dict)
    found: dict[str, bool] = field(default_factory=dict)
    """Whether each of the source's `fields`, and its `changes.within`, matched."""
    links: dict[str, str] = field(default_factory=dict)
    """Each URL to follow, with its links' words if the source has a focus."""
    links_left_out: int = 0
    acting_links: set[str] = field(default_factory=set)
    """If the source has credentials, the URLs that the markup shows to act."""
    form_links: set[str] = field(default_factory=set)
    """Likewise, those of links that a script sends as a form. They are not among `links` for that."""
    canonical: str | None = None
    refresh: str | None = None
    noindex: bool = False
    pdf_url: str | None = None
    is_html: bool = False
    files: list[str] = field(default_factory=list)
    """A line for each link to a file."""
    compared_text: str = ""
    """What a revisit compares, and makes its diff of."""
    fingerprint: str = ""
    looks_like_shell: bool = False
    """Scripts would make the content: there is little to read without a browser."""

    def hide(self, secrets: tuple[str, ...]) -> None:
        """A page may repeat the password, or the request's headers."""
        from hotspider.config.templates import mask  # which a worker that only parses need not load

        if secrets:
            for name in ("title", "text", "author", "whole_text", "compared_text", "extra"):
                setattr(self, name, mask(getattr(self, name), secrets))
            self.markdown = mask(self.markdown, (*secrets, *map(text_as_markdown, secrets)))

    def as_item(self, source: str, url: str, depth: int, status: int) -> Page:
        return Page(
            source=source,
            url=url,
            title=self.title,
            text=self.text,
            markdown=self.markdown,
            published=self.published,
            author=self.author,
            depth=depth,
            status=status,
            fetched_at=utc_now(),
            extra=self.extra,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadingRules:
    """What a source says about reading its pages, as plain data.

    A worker that was sent the source itself would take twice as long to start, for importing its models.
    """

    robot_names: frozenset[str]
    """Robots directives for these are obeyed."""
    encoding: str | None
    zone: tzinfo
    keeps_routes: bool
    has_credentials: bool
    wants_anchors: bool
    main_only: bool
    scholarly: bool
    is_one_page: bool
    awaited: list[str]
    within: str | None
    ignore: list[str]
    ignore_text: list[re.Pattern[str]]
    with_fields: "SiteSource | None"

    @classmethod
    def of(cls, source: "SiteSource", agent: str = AGENT) -> Self:
        """`agent` is the crawler's names, as `agent_names` gives them."""
        return cls(
            robot_names=frozenset({"robots", *agent.split()}),
            encoding=source.encoding,
            zone=source.zone,
            keeps_routes=bool(source.render),
            has_credentials=source.has_credentials,
            wants_anchors=bool(source.focus),
            main_only=source.article,
            scholarly=source.scholarly,
            is_one_page=source.is_one_page,
            awaited=source.awaited,
            within=source.changes.within,
            ignore=source.changes.ignore,
            ignore_text=source.changes.ignore_text,
            with_fields=source if source.fields else None,
        )


def parse_page(reply: Reply, source: "SiteSource", agent: str = AGENT) -> ParsedPage:
    """Read a reply of any media type. Raises SourceError if it is damaged or too costly."""
    parse = partial(parse_trusted, reply, ReadingRules.of(source, agent))
    return parse() if is_pdf(reply) else within_limits(parse, len(reply.body))


def read_content(reply: Reply) -> ParsedPage:
    """A page or PDF that belongs to no site. It blocks, so call it in a thread. Raises SourceError."""
    from hotspider.config.sites import SiteSource

    return parse_page(reply, SiteSource.model_construct(name="page", start_urls=[reply.url]))


def is_pdf(reply: Reply) -> bool:
    return reply.body.startswith(b"%PDF-") or reply.media_type == "application/pdf"


def parse_trusted(reply: Reply, rules: ReadingRules) -> ParsedPage:
    """`parse_page` with no limit on time or memory."""
    directives = _header_directives(reply, rules.robot_names)
    media_type, is_opaque = reply.media_type, False
    if is_pdf(reply):
        page = ParsedPage(text=pdf_prose(reply.body))
    elif media_type in _HTML_TYPES:
        page = _parse_html(reply, rules, directives)
    elif _TEXT_TYPE.fullmatch(media_type):
        page = ParsedPage(text=decode(reply, rules.encoding))
    else:
        page, is_opaque = ParsedPage(), True
    if page.text and not page.whole_text:
        page.markdown, page.whole_text = text_as_markdown(page.text), page.text
    if len(page.links) > MAX_LINKS:
        page.links_left_out = len(page.links) - MAX_LINKS
        page.links = dict(islice(page.links.items(), MAX_LINKS))
    page.noindex = page.noindex or _forbids("noindex", directives)
    page.compared_text = _compared_text(page, reply, rules)
    page.found |= {name: name in page.extra for name in rules.awaited}
    compared = reply.body if is_opaque else page.compared_text.encode(errors="replace")
    page.fingerprint = hashlib.sha256(compared).hexdigest()[:32]
    return page


def _parse_html(reply: Reply, rules: ReadingRules, header_directives: set[str]) -> ParsedPage:
    html, encoding = decode_page(reply, rules.encoding)
    document = HtmlTree(html)
    resolver = LinkResolver(_base(document, reply.url), encoding, rules.keeps_routes)
    directives = header_directives | _meta_directives(document, rules.robot_names)
    page = ParsedPage(noindex=_forbids("noindex", directives))
    if rules.has_credentials:
        page.acting_links, page.form_links = find_acting_links(document, resolver)
        page.acting_links.discard(reply.url)
    if not _forbids("nofollow", directives):
        page.links = find_links(document, resolver, with_anchors=rules.wants_anchors)
        for url in filter(None, map(resolver.resolve, reply.navigations)):
            page.links.setdefault(url, "")
    page.is_html, page.files = True, file_lines(document, reply.url)
    stated = Stated(document)
    page.extra = stated_offer(html, document, stated, reply.url)
    page.canonical = _canonical(document, resolver)
    page.refresh = _refresh(document, reply, resolver)
    page.take_from(document, stated, reply.url, resolver.absolute, rules.zone, main_only=rules.main_only)
    if rules.scholarly:
        page.extra |= article_metadata(stated)
        page.pdf_url = resolver.resolve(page.extra.pop("pdf_url")) if "pdf_url" in page.extra else None
        page.title = page.extra.get("title", page.title)
    if source := rules.with_fields:
        from hotspider.parsing.rows import extract_fields

        fields, page.field_warnings = extract_fields(source.fields, reply, source)
        asked = (name for name, picks in source.fields.items() if all(one.default is None for one in picks))
        page.found = {name: name in fields for name in asked}
        page.title = fields.pop("title", None) or page.title
        page.extra |= fields
    page.looks_like_shell = not reply.rendered and _looks_like_shell(document, page)
    return page


def _base(document: HtmlTree, url: str) -> str:
    href = next(filter(None, (one.get("href") for one in document.attributes("base"))), None)
    return (href and resolve(href, url)) or resolve(url, url) or url


def _header_directives(reply: Reply, names: frozenset[str]) -> set[str]:
    """X-Robots-Tag, less the parts that follow another crawler's name."""
    directives = set()
    for line in reply.headers.get("x-robots-tag", "").lower().splitlines():
        agent = "*"
        for part in line.split(","):
            name, colon, rest = map(str.strip, part.partition(":"))
            if not colon:
                rest = name
            elif name in _DIRECTIVES_WITH_VALUES or " " in name:
                continue
            else:
                agent = name
            if agent == "*" or agent in names:
                directives.update(rest.split())
    return directives


def _meta_directives(document: HtmlTree, names: frozenset[str]) -> set[str]:
    directives = set()
    for attributes in document.attributes("meta"):
        if (attributes.get("name") or "").strip().lower() in names:
            directives.update(
                re.findall(r"[\w-]+(?:\s*:\s*[\w-]+)?", (attributes.get("content") or "").lower())
            )
    return directives


def _forbids(directive: str, directives: set[str]) -> bool:
    return directive in directives or "none" in directives


def _canonical(document: HtmlTree, resolver: LinkResolver) -> str | None:
    for attributes in document.attributes("link"):
        if "canonical" in (attributes.get("rel") or "").lower().split() and (href := attributes.get("href")):
            return resolver.resolve(href)
    return None


def _refresh(document: HtmlTree, reply: Reply, resolver: LinkResolver) -> str | None:
    """Where the page sends its reader. One in <noscript> leads only to a request for JavaScript."""
    contents = [
        attributes.get("content") or ""
        for node, attributes in zip(document.all("meta"), document.attributes("meta"), strict=True)
        if (attributes.get("http-equiv") or "").lower() == "refresh" and not is_child_of(node, "noscript")
    ]
    for match in filter(None, map(_REFRESH.match, [reply.headers.get("refresh", ""), *contents])):
        url = resolver.resolve(match[1] or match[2] or match[3] or "")
        return url if url != reply.url else None
    return None


def _looks_like_shell(document: HtmlTree, page: ParsedPage) -> bool:
    if len(page.whole_text) >= _FULL_PAGE_TEXT:
        return False
    scripts = [node for node in document.all("script") if "json" not in (node.attributes.get("type") or "")]
    is_bare = len(page.whole_text) < _SHELL_TEXT and len(page.links) < _SHELL_LINKS
    if scripts and (is_bare or document.has(_EMPTY_MOUNT_POINT)):
        return True
    code = "\n".join(node.text() for node in scripts)
    return bool(_SETS_COOKIE.search(code) and _NAVIGATES.search(code))


def _compared_text(page: ParsedPage, reply: Reply, rules: ReadingRules) -> str:
    """All the text, since a price or a notice may stand outside the main content."""
    parts = [page.title, page.whole_text, *page.files]
    if (rules.within or rules.ignore) and page.is_html:
        html, has_matched = region_html(decode(reply, rules.encoding), rules.within, rules.ignore)
        region = HtmlTree(html)
        if rules.within:
            page.found[WITHIN] = has_matched
        if has_matched and rules.is_one_page:
            own = rules.with_fields.fields if rules.with_fields else {}
            page.extra |= {name: one for name, one in region_number(html).items() if name not in own}
        files = file_lines(region, reply.url)
        parts = [region.title if not rules.within else "", take_blocks(region).whole_text, *files]
    text = "\n".join(filter(None, parts))
    if (rules.is_one_page or not rules.within) and (fields := "\n".join(field_lines(page.extra))):
        text += BEFORE_FIELDS + fields
    for pattern in rules.ignore_text:
        text = BEFORE_FIELDS.join(pattern.sub("", part) for part in text.split(BEFORE_FIELDS))
    return text
