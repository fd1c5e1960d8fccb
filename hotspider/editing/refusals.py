"""Why a change was not made."""

from hotspider.errors import Phrase, UsageError


class Refused(UsageError):
    status = 422

    def __init__(self, phrase: str, *, line: int | None = None, **values: object) -> None:
        super().__init__(Phrase(phrase, **values))
        self.line = line


class Forbidden(Refused):
    status = 403


class Missing(Refused):
    status = 404


class Conflict(Refused):
    status = 409


class Outdated(Refused):
    status = 412


class TooLong(Refused):
    status = 413
