"""Whether a response is the list that was asked for. `health.lists` compares it with earlier ones."""

from http.client import responses

from hotspider.config.lists import ListSource
from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.parsing.rows import Extraction
from hotspider.parsing.walls import has_wall_title, was_sent_to_login

WALL_ADVICE = "If the site wants a login, renew the cookie under `headers`, or set `login`."
_HTTP_ADVICE = {
    401: "It wants a key or an account: see `headers` and `login`.",
    403: "The site refuses this request. It may want `headers`, `warm_up` or `render: auto`.",
    404: "The address may have moved: check `url`.",
    410: "The address is gone: check `url`.",
    412: "The site may set a cookie by script: try `render: auto`.",
}


def check_status(reply: Reply) -> None:
    if not 200 <= reply.status < 300:
        status = f"{reply.status} {responses.get(reply.status, '')}".strip()
        advice = _HTTP_ADVICE.get(reply.status, "Try again later." if reply.status >= 500 else "")
        raise SourceError(Cause.HTTP, f"{reply.url} answered {status}.", advice)


def check_row_count(source: ListSource, extraction: Extraction) -> None:
    if (count := len(extraction.entries)) < source.min_rows:
        message = f"Got {count} {'entry' if count == 1 else 'entries'}, and `min_rows` is {source.min_rows}."
        advice = f"The site may have changed or sent a wall: see `hotspider repair {source.name}`."
        raise SourceError(Cause.TOO_FEW_ROWS, " ".join([message, *extraction.explanation]), advice)


def is_wall(source: ListSource, reply: Reply, asked: str, *, gave_values: bool) -> bool:
    """A real page may have a wall's title, as a review of the film "Access Denied" has."""
    return was_sent_to_login(asked, reply.url) or (not gave_values and has_wall_title(reply, source.encoding))
