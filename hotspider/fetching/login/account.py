"""An account's session between runs, and the waits that keep a wrong password from being tried again."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from filelock import FileLock, Timeout

from hotspider.config.options import Options
from hotspider.errors import Cause, SourceError
from hotspider.fetching.failures import FetchRefused, NotConnected, NotResolved
from hotspider.fetching.login.credentials import Credentials
from hotspider.fetching.login.session import Session
from hotspider.files import atomic_write

WAITS = (60, 300, 900, 3600, 4 * 3600, 86400)
"""The seconds before the next try, by the number of tries in a row that led nowhere."""

_TRIES_OF_A_REFUSAL = 4  # a plain no counts as so many: sites lock an account after a few
_LOCK_SECONDS = 180
_REMEMBER_TROUBLE = 5


class TurnedAway(SourceError):
    """The password was sent and did not lead in. The site may count that against the account."""


class WrongPassword(TurnedAway):
    def __init__(self, message: str) -> None:
        super().__init__(Cause.LOGIN, message, "Check the user name and the password under `login`.")


@dataclass
class _SavedAccount:
    fingerprint: str
    session: dict[str, Any] | None = None
    tries: int = 0
    wait_until: float = 0
    problem: str = ""
    needs_browser: bool = False
    signs: dict[str, list[str]] = field(default_factory=dict)


class Account:
    """Its file is in the data folder and not in MongoDB, so that it is private and outlasts an outage."""

    def __init__(self, credentials: Credentials, options: Options) -> None:
        self.credentials, self._options = credentials, options
        self._path = options.data_dir / "sessions" / f"{credentials.name}.json"
        self._lock = asyncio.Lock()
        self._is_unproven, self._tries_before = False, 0
        self._trouble: tuple[float, SourceError] | None = None
        self.session: Session | None = None
        self._signs = self._read().signs

    async def session_for(
        self, sign_in: Callable[[Session], Awaitable[None]], *, instead_of: Collection[Session]
    ) -> tuple[Session, bool]:
        """The session to use, and whether this call made it. Raises SourceError."""
        async with self._lock:
            if self.session and self.session not in instead_of:
                return self.session, False
            if self._trouble and time.monotonic() < self._trouble[0]:
                raise _copy(self._trouble[1])
            async with self._file_lock():
                record = self._read()
                if self.session and self.session not in instead_of:  # another process has signed in
                    return self.session, False
                if record.wait_until > _end_of_wait(record):  # the clock has been set back
                    self._wait(record, record.problem)
                if time.time() < record.wait_until:
                    raise self._waiting(record)
                return await self._start_session(sign_in), True

    @property
    def needs_browser(self) -> bool:
        """The plain form has cost a try, where the browser led in."""
        return self._read().needs_browser

    def note_browser(self, *, is_needed: bool) -> None:
        self._write(replace(self._read(), needs_browser=is_needed))

    def signs(self, kind: str) -> set[str] | None:
        """What a member's responses of this kind show, if one has been seen."""
        return set(self._signs[kind]) if kind in self._signs else None

    def note_signs(self, kind: str, signs: set[str]) -> None:
        if signs != self.signs(kind):
            record = self._read()
            self._signs[kind] = record.signs[kind] = sorted(signs)
            self._write(record)

    def note_try(self) -> None:
        """Called just before the password is sent, so that not even a crash allows a quick second try."""
        record = self._read()
        record.tries, record.session, self.session = self._tries_before + 1, None, None
        self._wait(record, "The last sign-in did not finish.")

    def note_use(self, session: Session, *, was_for_this: bool) -> None:
        """A page was given. It may be open to all, so it proves little unless it led to the sign-in."""
        if session is self.session and (self._is_unproven or was_for_this):
            self._is_unproven, record = False, self._read()
            record.wait_until, record.tries = 0, 0 if was_for_this else record.tries
            self._write(record)

    def note_useless(self, url: str) -> SourceError:
        self._is_unproven, record = False, self._read()
        self._wait(record, f"{url} still asks to sign in, just after signing in.")
        return self._waiting(record, "Check `login`, and that the account may see that page.")

    def save(self) -> None:
        """Sites renew their cookies as they go."""
        with suppress(SourceError):
            record = self._read()
            if self.session and record.session != self.session.saved():
                record.session = self.session.saved()
                self._write(record)

    async def _start_session(self, sign_in: Callable[[Session], Awaitable[None]]) -> Session:
        session, before = Session(self.credentials), self._read()
        self._tries_before = before.tries
        try:
            await sign_in(session)
        except SourceError as error:
            record = self._read()
            if record.tries == before.tries or _kept_it_unsent(error):
                self._write(before)
                if error.cause is not Cause.ADDRESS:  # that holds for guarded requests alone
                    self._trouble = (time.monotonic() + _REMEMBER_TROUBLE, error)
                raise
            if isinstance(error, TurnedAway):
                record.tries = max(record.tries, _TRIES_OF_A_REFUSAL)
            else:  # the site's own trouble, which must not keep us out for a day
                record.tries = min(record.tries, _TRIES_OF_A_REFUSAL - 1)
            self._wait(record, error.message)
            raise self._waiting(record, error.advice) from None
        record = self._read()
        record.session, record.problem = session.saved(), "No page has been read since the last sign-in."
        self.session, self._is_unproven = session, True
        self._write(record)
        return session

    def _wait(self, record: _SavedAccount, problem: str) -> None:
        record.wait_until = _end_of_wait(record)
        record.problem = problem
        self._write(record)

    def _waiting(self, record: _SavedAccount, advice: str = "") -> SourceError:
        until = datetime.fromtimestamp(record.wait_until, self._options.zone)
        wait = (
            f"To keep the account from being locked, the next try is after {until:%Y-%m-%d %H:%M:%S}, "
            f"or once you change `login` or the password, or delete {self._path}."
        )
        return SourceError(Cause.LOGIN, record.problem, f"{advice} {wait}".strip())

    def _read(self) -> _SavedAccount:
        """It also takes up a session that another process has made."""
        with suppress(OSError, ValueError, TypeError, LookupError, AttributeError):  # then we sign in afresh
            record = _SavedAccount(**json.loads(self._path.read_bytes()))
            if record.fingerprint == self.credentials.fingerprint:
                if not record.session:
                    self.session = None
                elif not self.session or self.session.id != record.session["id"]:
                    self.session = Session(self.credentials, record.session)
                return record
        return _SavedAccount(self.credentials.fingerprint)

    def _write(self, record: _SavedAccount) -> None:
        try:
            with atomic_write(self._path, private=True) as file:
                file.write(json.dumps(asdict(record)).encode())
        except OSError as error:
            raise self._unwritable(error) from None

    @asynccontextmanager
    async def _file_lock(self) -> AsyncIterator[None]:
        """Many sites end a session when the next one starts, so processes take turns."""
        lock, deadline = FileLock(self._path.with_suffix(".lock")), time.monotonic() + _LOCK_SECONDS
        while not lock.is_locked:
            try:
                self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
                lock.acquire(blocking=False)
            except Timeout:
                if time.monotonic() > deadline:
                    raise SourceError(Cause.LOGIN, "Another process is still signing in.") from None
                await asyncio.sleep(0.1)
            except OSError as error:
                raise self._unwritable(error) from None
        try:
            yield
        finally:
            lock.release()

    def _unwritable(self, error: OSError) -> SourceError:
        return SourceError(
            Cause.LOGIN, f"The session cannot be kept in {self._path.parent}: {error.strerror}."
        )


def _end_of_wait(record: _SavedAccount) -> float:
    return time.time() + WAITS[min(max(record.tries, 1), len(WAITS)) - 1]


def _kept_it_unsent(error: SourceError) -> bool:
    return isinstance(error, FetchRefused | NotConnected | NotResolved) or error.cause is Cause.ADDRESS


def _copy(error: SourceError) -> SourceError:
    return SourceError(error.cause, error.message, error.advice)
