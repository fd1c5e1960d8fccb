"""robots.txt as RFC 9309 reads it. Protego matches the rules; this module hands it clean lines."""

import codecs
import re

from protego import Protego

from hotspider.parsing.urls import resolve

MAX_ROBOTS_SIZE = 500 * 1024
"""The least that RFC 9309 (2.5) lets a parser read. The rest of a file is ignored."""

_AGENT_LINE = re.compile(r"user[- ]?agent\s*[:\s]\s*(.*)", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[\w-]+")
_RULE_LINE = re.compile(r"allow|di[as]+l+[ao]w|crawl[- ]delay", re.IGNORECASE)
_SITEMAP_LINE = re.compile(r"site-?maps?\s*[:\s]\s*(\S+)", re.IGNORECASE)
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_HIGH_ESCAPE = re.compile(r"%([89a-fA-F][0-9a-fA-F])")


class RobotsRules:
    """What one robots.txt says to one agent."""

    def __init__(self, body: bytes, url: str, agent: str = "hotspider") -> None:
        lines = _lines(body)
        rules = _rules_for(agent.lower(), lines)
        self._protego = Protego.parse(_mask_high_bytes("\n".join(["User-agent: *", *rules])))
        self._has_rules = bool(rules)
        self.crawl_delay: float = self._protego.crawl_delay("*") or 0.0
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
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body[: 2 * MAX_ROBOTS_SIZE + 4].decode("utf-16", "replace").encode()
    lines = body[:MAX_ROBOTS_SIZE].splitlines()
    if len(body) > MAX_ROBOTS_SIZE:
        lines.pop()  # half a rule would say something else
    # Joined files have a byte order mark in the middle, and damaged ones a part of one.
    return [_escaped(line.partition(b"#")[0].lstrip(codecs.BOM_UTF8).strip()) for line in lines]


def _rules_for(agent: str, lines: list[str]) -> list[str]:
    """The rules of every group that names the agent, or else of every `*` group (RFC 9309, 2.2.1).

    Protego would take "hot" for "hotspider", miss "hotspider/1.0", and end a group at an unknown line.
    """
    rules: dict[str, list[str]] = {}
    group: set[str] = set()
    group_has_rules = False
    for line in lines:
        if named := _AGENT_LINE.match(line):
            if group_has_rules:
                group, group_has_rules = set(), False
            token = _PRODUCT_TOKEN.search(named[1].lower())
            if token and token[0] in (agent, "*"):
                group.add(token[0])
                rules.setdefault(token[0], [])
        elif _RULE_LINE.match(line):
            group_has_rules = True
            for name in group:
                rules[name].append(line)
    return rules.get(agent, rules.get("*", []))


def _escaped(text: bytes) -> str:
    return _HIGH_BYTE.sub(lambda match: b"%%%02X" % match[0][0], text).decode()


def _mask_high_bytes(text: str) -> str:
    """Protego decodes escapes as UTF-8, which would make all GBK paths of one length equal."""
    return _HIGH_ESCAPE.sub(lambda match: f"%25{match[1].upper()}", text) if "%" in text else text
