"""Which media types a site's crawl downloads, and what a URL gives away about its type."""

import mimetypes
import re
from fnmatch import fnmatchcase

from cachetools import LRUCache

from hotspider.config.sites import SiteSource
from hotspider.parsing.urls import host_of, path_and_query

MAX_PATTERNS = 10_000
PAGES_TO_TRUST = 3
"""After this many wanted replies in a row, URLs of a pattern are fetched without asking first."""

_PAGE_EXTENSIONS = frozenset(
    {"", "html", "htm", "shtml", "xhtml", "php", "asp", "aspx", "jsp", "cfm", "cgi", "pl", "do", "action"}
)
_MORE_TYPES = {
    "application/gzip": "gz tgz",
    "application/x-bzip2": "bz2",
    "application/x-xz": "xz",
    "application/zstd": "zst",
    "application/x-7z-compressed": "7z",
    "application/vnd.rar": "rar",
    "application/epub+zip": "epub",
    "application/x-bittorrent": "torrent",
    "application/vnd.android.package-archive": "apk",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.oasis.opendocument.spreadsheet": "ods",
    "application/octet-stream": "deb dmg ipa iso jar mobi msi pkg psd rpm whl",
    "image/webp": "webp",
    "audio/flac": "flac",
    "audio/mp4": "m4a",
    "audio/ogg": "ogg",
    "video/x-flv": "flv",
    "video/x-matroska": "mkv",
    "video/x-ms-wmv": "wmv",
    "font/woff": "woff",
    "font/woff2": "woff2",
    "font/ttf": "ttf",
    "font/otf": "otf",
}
_STANDARD_EXTENSIONS = (
    "avi avif bin bmp css dll doc eps exe gif heic ico jpeg jpg mov mp3 mp4 mpeg mpg pdf png ppt ps svg swf"
    " tar tif tiff wasm wav webm xls zip"
)
# A new MimeTypes holds Python's own table, which unlike the module's does not vary with the machine.
_PYTHON_TYPES = mimetypes.MimeTypes().types_map[True]
_FILE_TYPES = {name: _PYTHON_TYPES[f".{name}"] for name in _STANDARD_EXTENSIONS.split()} | {
    name: media_type for media_type, names in _MORE_TYPES.items() for name in names.split()
}
_EXTENSION = re.compile(r"\.([a-z][a-z0-9]{0,6}|7z)(?:;[^/]*)?$", re.IGNORECASE)
_DOWNLOAD_LIKE = re.compile(
    r"\b(?:downloads?|dl|attach(?:ments?)?|get_?file|files?|export|bitstream|pdf|zip)\b", re.IGNORECASE
)
_DIGITS = re.compile(r"\d+")


class MimePolicy:
    def __init__(self, source: SiteSource) -> None:
        self._wanted = [media_type.strip().lower() for media_type in source.mime_types]
        if source.scholarly:
            self._wanted.append("application/pdf")
        self._unwanted_extensions = {name for name, kind in _FILE_TYPES.items() if not self.accepts(kind)}
        self._pages_in_a_row = LRUCache[str, int](MAX_PATTERNS)

    def accepts(self, media_type: str) -> bool:
        """A reply that names no type is taken for HTML, as browsers do."""
        return any(fnmatchcase(media_type or "text/html", pattern) for pattern in self._wanted)

    def is_unwanted_file(self, url: str) -> bool:
        return _extension(path_and_query(url)[0]) in self._unwanted_extensions

    def needs_head(self, url: str) -> bool:
        """Whether to ask for the type before downloading."""
        if self._pages_in_a_row and (pages := self._pages_in_a_row.get(_pattern(url))) is not None:
            return pages < PAGES_TO_TRUST
        return self._is_doubtful(url)

    def learn(self, url: str, accepted: bool) -> None:
        """Note the outcome of one URL, whether a HEAD or a GET showed it."""
        if accepted and not self.needs_head(url):
            return
        pattern = _pattern(url)
        self._pages_in_a_row[pattern] = self._pages_in_a_row.get(pattern, 0) + 1 if accepted else 0

    def _is_doubtful(self, url: str) -> bool:
        path, query = path_and_query(url)
        extension = _extension(path)
        if extension in ("html", "htm") or "*/*" in self._wanted:
            return False
        if extension in _PAGE_EXTENSIONS:
            return bool(_DOWNLOAD_LIKE.search(f"{path}?{query}"))
        usual_type = _FILE_TYPES.get(extension) or _PYTHON_TYPES.get(f".{extension}")
        return not (usual_type and self.accepts(usual_type))


def _extension(path: str) -> str:
    match = _EXTENSION.search(path)
    return match[1].lower() if match else ""


def _pattern(url: str) -> str:
    """What the URLs of one handler have in common: the top folders, the extension and the parameters."""
    path, query = path_and_query(url)
    *folders, name = _DIGITS.sub("0", path).split("/")
    extension = _extension(path)
    if extension not in _PAGE_EXTENSIONS:
        # What follows the dot of /people/ann.lee is no extension, and differs from page to page.
        name = extension if f".{extension}" in _PYTHON_TYPES or extension in _FILE_TYPES else "?"
    elif not (query or len(folders) == 1 or _DOWNLOAD_LIKE.fullmatch(name)):
        # The last segment of /get/report is data; that of /get.php?id=5 or /post/5/pdf names the handler.
        name = extension
    parameters = sorted({pair.partition("=")[0] for pair in _DIGITS.sub("0", query).split("&")})
    return f"{host_of(url)} {folders[:3]} {len(folders)} {name} {parameters}"
