"""Fetches what an alert links to, through the crawl's own downloader, and saves it under a safe name."""

import asyncio
import filecmp
import itertools
import mimetypes
import os
import re
import string
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import collapse_rfc2231_value
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes, urlsplit

from hotspider.config.lists import ListSource
from hotspider.config.selectors import compile_selector
from hotspider.config.sites import SiteSource
from hotspider.config.source import Render
from hotspider.config.watches import Download
from hotspider.errors import Cause, SourceError
from hotspider.fetching.fetcher import Fetcher
from hotspider.fetching.part_file import PartFile
from hotspider.fetching.requests import request_for
from hotspider.messages import Reply
from hotspider.parsing.decoding import decode_page
from hotspider.parsing.markup import base_url_of, parse_html
from hotspider.parsing.urls import is_own_host, resolve, split_login, web_url
from hotspider.parsing.walls import was_sent_to_login
from hotspider.storage.alerts import Alert, alert_id

MAX_NAME_BYTES = 200
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_SUFFIX = re.compile(r"(\.tar)?\.[A-Za-z0-9]{1,8}$")
_SCRIPT_SUFFIX = re.compile(r"\.(php|aspx?|jsp|cgi|do)$", re.IGNORECASE)


class Downloads:
    def __init__(
        self,
        fetcher: Fetcher,
        download: Download,
        source: ListSource | SiteSource | None,
        *,
        public_only: bool = False,
    ) -> None:
        self._public_only = public_only
        self._fetcher, self._download, self._source = fetcher, download, source
        self._folder = fetcher.options.output_path(download.to)

    async def links(self, alert: Alert) -> list[str]:
        """The URLs of the alert's files."""
        url = alert.url and web_url(alert.url)
        if not url:
            raise SourceError(
                Cause.ADDRESS, "The entry has no http(s) link.", "Give its source a `url` field."
            )
        if not self._download.links:
            return [url]
        render = self._source.render if self._source else None
        page = await self._fetch(url, render=Render() if render and not render.auto else None)
        links = await asyncio.to_thread(self._links_in, page, self._download.links)
        if not links:
            raise SourceError(Cause.TOO_FEW_ROWS, f"`{self._download.links}` finds no link on {url}.")
        return links

    async def save(self, alert: Alert, url: str) -> Path:
        # Hidden until it is whole. A later try finds it by its name, and goes on with it.
        part = PartFile(self._folder / f".{alert.id}-{alert_id(alert.watch, url)}.part", resumes=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            reply = await self._fetch(
                url, save_to=part, max_size=self._download.max_size, timeout=self._download.timeout
            )
            if part.is_short:
                raise SourceError(Cause.NETWORK, f"Only a part of {reply.url} arrived.")
            is_utf8 = "\ufffd" not in _given_name(reply).decode(errors="replace")
            name = file_name(reply, alert.title, "utf-8" if is_utf8 else await self._page_encoding(alert))
            return await asyncio.to_thread(keep, part.path, name)
        finally:
            if not part.can_resume:
                part.discard()

    def discard_parts(self, alert: Alert) -> None:
        for path in self._folder.glob(f".{alert.id}*.part*"):
            path.unlink(missing_ok=True)

    async def _page_encoding(self, alert: Alert) -> str:
        """That of the page with the link, in which a browser reads a name that is not UTF-8."""
        source = self._source
        if source and source.encoding:
            return source.encoding
        with suppress(SourceError):
            url = alert.url if self._download.links or not source else _own_urls(source)[0]
            return decode_page(await self._fetch(url or ""))[1]
        return "utf-8"

    async def _fetch(self, url: str, **options: Any) -> Reply:
        reply = await self._fetcher.fetch(
            request_for(url, public_only=self._public_only, **self._from_source(url), **options)
        )
        part = options.get("save_to")
        if part and reply.status == 416:  # the file has become shorter
            part.discard()
        if reply.media_type == "text/html" and was_sent_to_login(url, reply.url):
            if part:
                part.discard()
            raise SourceError(Cause.LOGIN, f"{url} redirects to a login page.")
        if reply.status != 200 and not (part and reply.status == 206):
            raise SourceError(Cause.HTTP, f"{reply.url} answers HTTP {reply.status}.")
        return reply

    def _from_source(self, url: str) -> dict[str, Any]:
        """A source's headers, cookies and robots.txt exception are for its own hosts only."""
        source = self._source
        if not source:
            return {}
        context = source.template_context()
        own = next(
            (own for one in _own_urls(source) if (own := web_url(one)) and is_own_host(url, own)), None
        )
        if not own:
            return {"source": source.model_copy(update={"robots": None})}
        return {
            "source": source,
            "is_link": True,
            "headers": split_login(own)[1] | context.render_headers(source.headers),
            "secrets": context.secrets,
        }

    def _links_in(self, reply: Reply, selector: str) -> list[str]:
        text, encoding = decode_page(reply, self._source.encoding if self._source else None)
        page = parse_html(text)
        base = base_url_of(page, reply.url)
        found = compile_selector(selector)(page)
        hrefs = (one.get("href") or one.get("src") if hasattr(one, "tag") else str(one) for one in found)
        return list(dict.fromkeys(url for href in hrefs if href and (url := resolve(href, base, encoding))))


def _own_urls(source: ListSource | SiteSource) -> list[str]:
    return source.start_urls if source.kind == "site" else [source.template_context().render_url(source.url)]


def file_name(reply: Reply, title: str, encoding: str = "utf-8") -> str:
    """The name that the site gives, else the alert's title. `encoding` is that of the page with the link."""
    given = _given_name(reply)
    # Many a Chinese site in UTF-8 names its files in GB2312, which few other bytes pass for.
    for one in ("utf-8", encoding, "gb2312", "latin-1") if given else ():
        with suppress(UnicodeError):
            name = given.decode(one)
            return safe_name(re.split(r"[/\\]", name)[-1] if _suggested_name(reply) else name)
    return safe_name(title + (mimetypes.guess_extension(reply.media_type) or ""))


def _given_name(reply: Reply) -> bytes:
    """The one that the server suggests, else the URL's if that names a file."""
    in_url = urlsplit(reply.url).path.rpartition("/")[2]
    names_a_file = _SUFFIX.search(in_url) and not _SCRIPT_SUFFIX.search(in_url)
    return unquote_to_bytes(_suggested_name(reply) or (in_url if names_a_file else ""))


def _suggested_name(reply: Reply) -> str:
    """Percent-encoded. `filename*` goes before `filename`, which is its fallback (RFC 6266, 4.3)."""
    header = Message()
    value = reply.headers.get("content-disposition", "").partition("\n")[0]
    header["Content-Disposition"] = quote(value, safe=string.printable)
    names = [one for key, one in header.get_params([], "content-disposition") if key.lower() == "filename"]
    for name in sorted(names, key=lambda one: isinstance(one, str)):
        if isinstance(name, tuple):
            text = collapse_rfc2231_value((name[0] or "utf-8", name[1], name[2].strip('"')))
        else:
            text = name
            with suppress(HeaderParseError, LookupError, UnicodeError):
                text = str(make_header(decode_header(name)))  # =?UTF-8?B?…?=, as in mail
        if text:
            return text
    return ""


def safe_name(name: str) -> str:
    """One ordinary file name on Linux, macOS and Windows: no path, not hidden, and not like an option."""
    stem, suffix = _split(_UNSAFE_IN_NAME.sub("_", name).rstrip(". "))
    stem = stem.lstrip(".- ").encode()[: MAX_NAME_BYTES - len(suffix) - 1].decode(errors="ignore")
    stem = stem.rstrip(". ") or "download"
    return ("_" if _WINDOWS_DEVICE.match(stem) else "") + stem + suffix


def keep(part: Path, name: str) -> Path:
    """Move a whole file to its name beside it. Another file of that name is never replaced."""
    with part.open("r+b") as file:
        os.fsync(file.fileno())
    stem, suffix = _split(name)
    numbered = (part.with_name(f"{stem} ({number}){suffix}") for number in itertools.count(2))
    path = next(
        path
        for path in itertools.chain([part.with_name(name)], numbered)
        if not os.path.lexists(path) or (path.is_file() and filecmp.cmp(path, part, shallow=False))
    )
    return part.replace(path)


def _split(name: str) -> tuple[str, str]:
    suffix = _SUFFIX.search(name)
    return (name[: suffix.start()], suffix[0]) if suffix else (name, "")
