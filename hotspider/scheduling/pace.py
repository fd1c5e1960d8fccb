"""When a host may next be asked for something. Times are seconds on one monotonic clock."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

MAX_BACKOFF = 300.0
MAX_REST = 86400.0
HANGS_AFTER = 3.0
MAX_HANGING = 3
_RECOVERY = 0.8


@dataclass
class Pace:
    crawl_delay: float = 0.0
    backoff: float = 0.0
    rest_until: float = -math.inf
    last_active: float = -math.inf
    last_delay: float = 0.0
    in_flight: int = 0

    def ready_at(self, delay: float, concurrency: int) -> float:
        """Infinite until a request in flight ends."""
        one_at_a_time = self.crawl_delay or self.backoff
        if self.in_flight >= (1 if one_at_a_time else concurrency):
            return math.inf
        return self.gap_ends_at(delay)

    def passes_at(self, delay: float, concurrency: int, others: list[float]) -> float:
        """When one more request may start beside those of other sources, which began at `others` and hang."""
        in_the_way = self.in_flight - concurrency + 1
        if self.crawl_delay or self.backoff or not 0 < in_the_way <= min(len(others), MAX_HANGING):
            return math.inf
        return max(sorted(others)[in_the_way - 1] + HANGS_AFTER, self.gap_ends_at(delay))

    def gap_ends_at(self, delay: float) -> float:
        gap = max(delay, self.last_delay, self.crawl_delay, self.backoff)
        return max(self.last_active + gap, self.rest_until)

    def start(self, now: float, delay: float) -> None:
        self.in_flight += 1
        self.last_active, self.last_delay = now, delay

    def end(self, now: float) -> None:
        # The gap counts from the answer: only then is it certain that the server has seen the request.
        self.in_flight -= 1
        self.last_active = now

    def overloaded(self, now: float, retry_after: float | None) -> float:
        """After a 429 or a 503. Returns how long the host rests."""
        if not retry_after:  # 0, or a date that has passed, says no more than no header
            if now >= self.rest_until:  # replies that were in flight together count once
                usual = max(self.backoff, self.last_delay, self.crawl_delay, 0.5)
                self.backoff = min(2 * usual, MAX_BACKOFF)
            retry_after = self.backoff
        rest = min(retry_after, MAX_REST)
        self.rest_until = max(self.rest_until, now + rest)
        return rest

    def answered(self) -> None:
        self.backoff = self.backoff * _RECOVERY if self.backoff > 0.1 else 0.0


def parse_retry_after(value: str | None, now: datetime, date: str = "") -> float | None:
    """Seconds to wait, from either form in RFC 9110 section 10.2.3.

    A date counts from the response's own `date`, since the server's clock may be far from ours.
    """
    if not value:
        return None
    try:
        seconds = float(value)
    except ValueError:
        if not (when := _http_date(value)):
            return None
        seconds = (when - (_http_date(date) or now)).total_seconds()
    return None if math.isnan(seconds) else max(seconds, 0.0)


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
