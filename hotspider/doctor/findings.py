"""The result of one check, in words that are safe to paste in public."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hotspider.config.templates import is_template

Part = Literal["machine", "config", "database", "browser", "proxy", "channel", "source"]
Status = Literal["ok", "warning", "failed", "untried"]

_URL = re.compile(r"\b([a-z][a-z0-9+]*)://(?:[^\s/?#]*@)?([^\s/?#`]*)([^\s`]*?)(?=[.,;:)]*(?:[\s`]|$))")
_QUOTED = re.compile(r"`[^`]*`")
_HAS_PLAIN_HOST = ("http", "socks", "mongodb")


@dataclass(frozen=True, slots=True)
class Finding:
    part: Part
    name: str
    status: Status
    message: str
    advice: str = ""
    cause: str | None = None
    """For a source that failed, as in `hotspider status`."""

    def made_public(self) -> "Finding":
        """The environment's secrets are masked already. One typed in a file may be in a URL or template."""
        message = _QUOTED.sub(lambda quote: "a template" if is_template(quote[0]) else quote[0], self.message)
        message, advice = _URL.sub(_only_origin, message), self.advice
        if len(home := str(Path.home())) > 1:
            message, advice = (
                re.sub(rf"{re.escape(home)}(?=[/\\])", "~", text) for text in (message, advice)
            )
        return replace(self, message=message, advice=advice)


def _only_origin(url: re.Match[str]) -> str:
    if not url[1].startswith(_HAS_PLAIN_HOST):  # a channel has its token where a host would be
        return f"{url[1]}://…"
    return f"{url[1]}://{url[2]}{url[3] if url[3] in ('', '/', '/robots.txt') else '/…'}"
