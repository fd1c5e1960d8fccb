"""Why a change was not made."""

from hotspider.errors import Translatable, UsageError


class EditRefused(UsageError):
    status = 422

    def __init__(self, phrase: str, *, line: int | None = None, **values: object) -> None:
        super().__init__(Translatable(phrase, **values))
        self.line = line


class Forbidden(EditRefused):
    status = 403


class Missing(EditRefused):
    status = 404


class Conflict(EditRefused):
    status = 409


class Outdated(EditRefused):
    status = 412


class TooLong(EditRefused):
    status = 413
