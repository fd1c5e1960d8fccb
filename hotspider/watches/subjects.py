"""Reads a subject as people type it: a watch's name, or keywords with commas between."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from hotspider.config.catalogue import Catalogue
from hotspider.config.problems import BadFile
from hotspider.config.watches import Match, Watch
from hotspider.errors import UsageError
from hotspider.keyword_patterns import Keyword, KeywordSet
from hotspider.trends.subjects import Subject
from hotspider.watches.finder import Finder
from hotspider.watches.matching import Matcher

MAX_SUBJECTS = 12
MAX_SUBJECT_LENGTH = 1000

_TERM = re.compile(r'\s*[-－]?"[^"]*"\s*(?=[,，、]|$)|[^,，、]+')
_MINUS = "-－"
_SPACED_MINUS = re.compile(r"\s+(?=[-－][^\W\d])")  # `苹果 -烤奶`, as in a search engine


def read_subjects(texts: Sequence[str], catalogue: Catalogue, *, least: int = 0) -> list[Subject]:
    names = list(dict.fromkeys(filter(None, map(str.strip, texts))))
    if len(names) < least:
        raise UsageError("Give a subject: a watch's name, or keywords such as 小米,Xiaomi.")
    if len(names) > MAX_SUBJECTS:
        raise UsageError(f"There are {len(names)} subjects. The limit is {MAX_SUBJECTS}.")
    return [read_subject(name, catalogue) for name in names]


def read_subject(text: str, catalogue: Catalogue) -> Subject:
    """`苹果,Apple,-烤奶` is either of two keywords, without the third. A watch's name takes `-word` too."""
    if len(text) > MAX_SUBJECT_LENGTH:
        raise UsageError(f"A subject has at most {MAX_SUBJECT_LENGTH:,} characters. Put more in a watch.")
    typed = _SPACED_MINUS.sub(",", text.encode(errors="replace").decode().replace("\0", ""))
    terms = [term.strip() for term in _TERM.findall(typed)]
    wanted = [term for term in terms if Keyword(term).bare and term[0] not in _MINUS]
    unwanted = [word for term in terms if term.startswith(tuple(_MINUS)) and (word := term[1:].strip())]
    if not wanted:
        raise UsageError(f"The subject {text!r} has no keyword. Expected such as 小米,Xiaomi,-小米粥.")
    name = wanted[0] if len(wanted) == 1 and not text.endswith((",", "，")) else ""
    if (
        name not in catalogue.watches
        and name not in catalogue.files
        and (problems := catalogue.problems_of(name))
    ):
        raise BadFile(problems)
    watch = catalogue.watches.get(name) or Watch(name=wanted[0].strip('"'), match=Match(any=wanted))
    match = watch.match or Match()
    narrowed = match.model_copy(update={"none": [*match.none, *unwanted]})
    return subject_of(watch.model_copy(update={"match": narrowed}), catalogue, text)


def subject_of(watch: Watch, catalogue: Catalogue, name: str = "") -> Subject:
    matcher = Matcher(match := watch.match or Match())
    # An entry is in many snapshots under the same title.
    found_in = lru_cache(maxsize=50_000)(KeywordSet(matcher.keywords).found_in)
    covers = lru_cache(maxsize=None)(Finder(watch, catalogue).covers)

    def matches(source: str, row: Mapping[str, Any]) -> bool:
        return covers(source) and matcher.matches(row, found_in(matcher.text_of(row)))

    return Subject(
        name=name or watch.name,
        title=watch.title or watch.name,
        matches=matches,
        keywords=frozenset(matcher.wanted) if match.fields in (["title"], ["title", "text"]) else None,
        min_sources=match.min_sources,
    )
