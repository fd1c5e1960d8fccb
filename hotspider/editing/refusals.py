"""Why a change was not made."""

from hotspider.errors import UsageError


class Refused(UsageError):
    """The phrase is kept apart from its values, so that the dashboard can translate it."""

    status = 422

    def __init__(self, phrase: str, *, line: int | None = None, **values: object) -> None:
        super().__init__(phrase.format(**values))
        self.phrase, self.values, self.line = phrase, values, line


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
