"""Gives a downloaded file a safe name in its folder."""

import filecmp
import itertools
import mimetypes
import os
import re
from email.message import EmailMessage
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hotspider.content import Content

MAX_NAME_BYTES = 200
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_SUFFIX = re.compile(r"(\.tar)?\.[A-Za-z0-9]{1,8}$")
_SCRIPT = re.compile(r"\.(php|aspx?|jsp|cgi|do)$", re.IGNORECASE)


def file_name(reply: Content, title: str) -> str:
    """The name that the server suggests, else the URL's if that names a file, else the alert's title."""
    header = EmailMessage()
    header["Content-Disposition"] = " ".join(reply.headers.get("content-disposition", "").split())
    if suggested := header.get_filename():
        return safe_name(re.split(r"[/\\]", unquote(suggested))[-1])
    in_url = unquote(urlsplit(reply.url).path.rpartition("/")[2])
    if _SUFFIX.search(in_url) and not _SCRIPT.search(in_url):
        return safe_name(in_url)
    return safe_name(title + (mimetypes.guess_extension(reply.media_type) or ""))


def safe_name(name: str) -> str:
    """One ordinary file name on Linux, macOS and Windows: no path, not hidden, and not like an option."""
    stem, suffix = _split(_UNSAFE.sub("_", name).rstrip(". "))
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
