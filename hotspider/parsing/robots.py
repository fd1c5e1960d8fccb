"""robots.txt as RFC 9309 reads it. Protego matches the rules; this module hands it clean lines."""

import codecs
import re

from protego import Protego
from w3lib.encoding import read_bom

from hotspider.parsing.urls import resolve

MAX_ROBOTS_SIZE = 500 * 1024
"""The least that RFC 9309 (2.5) lets a parser read. The rest of a file is ignored."""

_AGENT_LINE = re.compile(r"user[- ]?agent\s*[:\s]\s*(.*)", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[\w-]+")
_PRODUCT = re.compile(r"^[\w-]+|(?<=[\s;(])[\w-]+(?=/\d)")
_RULE_LINE = re.compile(r"allow|di[as]+l+[ao]w", re.IGNORECASE)
_DELAY_LINE = re.compile(r"crawl[- ]?delay\s*[:\s]\s*(\d*[.,]?\d+(?:e\d\d?)?)?", re.IGNORECASE)
_SITEMAP_LINE = re.compile(r"site-?maps?\s*[:\s]\s*(\S+)", re.IGNORECASE)
_ODD_SEPARATOR = re.compile(r"^([A-Za-z-]+)(?:%EF%BC%9A|%A3%BA|:%C2%A0|:%E3%80%80)")  # full-width or no-break
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_HIGH_ESCAPE = re.compile(r"%([89a-fA-F][0-9a-fA-F])")


def agent_names(user_agent: str) -> str:
    """The products that a User-Agent names, in lower case: "mybot/2.0 (+http://a.b/c)" gives "mybot"."""
    return " ".join(_PRODUCT.findall(user_agent.lower()))


class RobotsRules:
    """What one robots.txt says to one agent."""

    def __init__(self, body: bytes, url: str, agent: str = "hotspider") -> None:
        lines = _lines(body)
        group = _group_for(agent, lines)
        rules = list(filter(_RULE_LINE.match, group))
        self._protego = Protego.parse(_mask_high_bytes("\n".join(["User-agent: *", *rules])))
        self._has_rules = bool(rules)
        delays = [match[1] for match in map(_DELAY_LINE.match, group) if match and match[1]]
        self.crawl_delay: float = max((float(delay.replace(",", ".")) for delay in delays), default=0.0)
        named = (resolve(match[1], url) for match in map(_SITEMAP_LINE.match, lines) if match)
        self.sitemaps: list[str] = list(dict.fromkeys(filter(None, named)))

    def allows(self, url: str) -> bool:
        if not self._has_rules:
            return True
        if not url.isascii():
            url = _escaped(url.encode(errors="replace"))
        return self._protego.can_fetch(_mask_high_bytes(url), "*")


def _lines(body: bytes) -> list[str]:
    """The lines without their comments, and with each non-ASCII byte percent-encoded."""
    if (encoding := read_bom(body)[0]) and encoding != "utf-8":
        body = body[: 2 * MAX_ROBOTS_SIZE + 4].decode(encoding, "replace").encode()
    lines = body[:MAX_ROBOTS_SIZE].splitlines()
    if len(body) > MAX_ROBOTS_SIZE:
        lines.pop()  # half a rule would say something else
    # Joined files have a byte order mark in the middle, and damaged ones a part of one.
    bare = (_escaped(line.partition(b"#")[0].lstrip(codecs.BOM_UTF8)) for line in lines)
    return [
        _ODD_SEPARATOR.sub(r"\1: ", line.strip()).removesuffix("<br>").removesuffix("<BR>") for line in bare
    ]


def _group_for(agent: str, lines: list[str]) -> list[str]:
    """The lines of every group that names the agent, or else of every `*` group (RFC 9309, 2.2.1).

    Protego would take "hot" for "hotspider", miss "hotspider/1.0", and end a group at any other line. Only a
    rule ends a list of agents (2.2.4); a Crawl-delay belongs to the agents just above it.
    """
    own_tokens = set(_PRODUCT_TOKEN.findall(agent.lower()))
    groups: dict[str, list[str]] = {}
    ruled: set[str] = set()
    delayed: set[str] = set()
    after_rule = after_delay = False
    for line in lines:
        if named := _AGENT_LINE.match(line):
            tokens = {match[0] for match in map(_PRODUCT_TOKEN.search, named[1].lower().split(",")) if match}
            names = tokens & {"*"} | ({agent} if tokens & own_tokens else set())
            ruled = names if after_rule else ruled | names
            delayed = names if after_rule or after_delay else delayed | names
            after_rule = after_delay = False
            groups = {name: [] for name in names} | groups
        elif _RULE_LINE.match(line):
            after_rule = True
            for name in ruled:
                groups[name].append(line)
        elif _DELAY_LINE.match(line):
            after_delay = True
            for name in delayed:
                groups[name].append(line)
    return groups.get(agent, groups.get("*", []))


def _escaped(text: bytes) -> str:
    return _HIGH_BYTE.sub(lambda match: b"%%%02X" % match[0][0], text).decode()


def _mask_high_bytes(text: str) -> str:
    """Protego decodes escapes as UTF-8, which would make all GBK paths of one length equal."""
    return _HIGH_ESCAPE.sub(lambda match: f"%25{match[1].upper()}", text) if "%" in text else text
