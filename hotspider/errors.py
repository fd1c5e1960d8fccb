"""Errors whose text is written for users. Commands print them without a traceback."""

from dataclasses import dataclass
from enum import StrEnum


class Translatable(str):
    """A message that keeps its English apart from its values, so that the dashboard can translate it."""

    english: str
    values: dict[str, object]

    def __new__(cls, english: str, /, **values: object) -> "Translatable":
        phrase = super().__new__(cls, english.format(**values))
        phrase.english, phrase.values = english, values
        return phrase

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        """An error may come back from another process."""
        return (self.english,), self.values


class HotspiderError(Exception):
    """Something went wrong that the user can understand, and usually mend."""

    exit_status = 1


class UsageError(HotspiderError):
    """A bad argument, setting or config file."""

    exit_status = 2


class Cause(StrEnum):
    """Why a source could not be read. The values are stored and shown, so they never change."""

    ROBOTS = "robots"
    ROBOTS_UNAVAILABLE = "robots_unavailable"
    CRAWL_DELAY = "crawl_delay"
    RATE_LIMITED = "rate_limited"
    HTTP = "http"
    NETWORK = "network"
    PROXY = "proxy"
    LOGIN = "login"
    TIMEOUT = "timeout"
    REDIRECT = "redirect"
    TOO_LARGE = "too_large"
    WRONG_TYPE = "wrong_type"
    ADDRESS = "address"
    BROWSER = "browser"
    UNREADABLE = "unreadable"
    TOO_FEW_ROWS = "too_few_rows"
    CONFIG = "config"
    IGNORED = "ignored"
    PIPELINE = "pipeline"
    INTERNAL = "internal"


class SourceError(HotspiderError):
    """A fetch or an extraction failed: the cause, what happened, and what to do about it."""

    def __init__(self, cause: Cause, message: str, advice: str = "") -> None:
        super().__init__(f"{message} {advice}".strip())
        self.cause = cause
        self.message = message
        self.advice = advice


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning: something is missing although the work went on, and what to do about it."""

    message: str
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.advice}".strip()
