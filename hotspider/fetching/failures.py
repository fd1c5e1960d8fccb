"""Why a request has no response. Each is a `SourceError`, and also the exception that Scrapy would raise."""

import aiohttp
from scrapy import exceptions

from hotspider.errors import Cause, SourceError
from hotspider.fetching.bodies import CutBody


class FetchRefused(SourceError, exceptions.IgnoreRequest):
    """We chose not to fetch it, or not to read on."""


class TooLarge(SourceError, exceptions.DownloadCancelledError):
    def __init__(self, limit: int) -> None:
        super().__init__(Cause.TOO_LARGE, f"The response is larger than the limit of {limit / 2**20:.3g} MB.")


class TimedOut(SourceError, exceptions.DownloadTimeoutError):
    def __init__(self, host: str, seconds: float) -> None:
        message = f"{host} did not finish answering within {seconds:g} s."
        super().__init__(Cause.TIMEOUT, message, "If it is only slow, raise `timeout`.")


class NotResolved(SourceError, exceptions.CannotResolveHostError):
    pass


class NotConnected(SourceError, exceptions.DownloadConnectionRefusedError):
    pass


class Broken(SourceError, exceptions.DownloadFailedError):
    pass


class CutShort(SourceError, exceptions.ResponseDataLossError):
    pass


def describe(error: BaseException, host: str) -> tuple[type[SourceError], str]:
    """The kind of failure that one of aiohttp's errors stands for, and what to tell the user."""
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return NotResolved, f"The name {host} was not found. Check the URL and your connection."
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
        return NotConnected, f"The TLS certificate of {host} is not valid: {reason}."
    if isinstance(error, aiohttp.ClientConnectorError):
        return NotConnected, f"Could not connect to {host}: {error.strerror or error.os_error}."
    reason = _in_words(error)
    kind = CutShort if isinstance(error, aiohttp.ClientPayloadError) else Broken
    return kind, f"The exchange with {host} failed: {' '.join(str(reason).split())[:200]}."


def _in_words(error: BaseException) -> str:
    """aiohttp's own texts are its parser's, such as `<ContentLengthError: 400, …`."""
    if isinstance(error, aiohttp.ClientPayloadError) and not isinstance(error, CutBody):
        return "its answer was cut short, or is damaged"
    if isinstance(error, aiohttp.ClientResponseError) and error.status == 400:
        return "its answer is not valid HTTP, or has too long a header"
    if isinstance(error, aiohttp.ServerDisconnectedError):
        return "it closed the connection without an answer"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return getattr(error, "message", None) or str(error) or type(error).__name__


def explained(error: BaseException) -> BaseException:
    """A request that one of the user's components refused is a failure with a cause, and not a fault."""
    if isinstance(error, exceptions.IgnoreRequest) and not isinstance(error, SourceError):
        reason = f": {error}" if str(error) else ""
        return FetchRefused(
            Cause.IGNORED, f"A Scrapy component in your settings dropped the request{reason}."
        )
    return error
