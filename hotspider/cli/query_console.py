"""Runs the statements that a person types, one after another."""

import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Self

from hotspider.cli.output import plain
from hotspider.config.options import Options
from hotspider.errors import HotspiderError
from hotspider.fetching import runtime
from hotspider.query.answers import Answer
from hotspider.query.engine import BUILT_IN_TABLES, open_engine
from hotspider.query.errors import QueryError
from hotspider.query.limits import LOCAL_LIMITS
from hotspider.query.parser import is_unfinished
from hotspider.query.secrets import holds_secret
from hotspider.storage.store import StoreError, StoreFailure

_HISTORY_LENGTH = 1000
_HELP = f"""Type a statement and press Enter. An unfinished one goes on to the next line. Ctrl-D leaves.
  show tables
  desc html
  {BUILT_IN_TABLES["entries"].example}"""


class QueryRunner:
    """Keeps one engine open, so that a page is not fetched again while a statement about it is refined."""

    def __init__(self, options: Options, variables: dict[str, str], show: Callable[[Answer], None]) -> None:
        self.options, self._variables, self._show = options, variables, show
        self._exits = AsyncExitStack()

    def __enter__(self) -> Self:
        self._engine = runtime.run(self._exits.enter_async_context(open_engine(self.options)))
        return self

    def __exit__(self, *_: object) -> None:
        runtime.run(self._exits.aclose())

    def ask(self, statement: str) -> None:
        try:
            answer = runtime.run(self._engine.run(statement, self._variables, LOCAL_LIMITS))
        except QueryError as error:
            raise QueryError(plain(f"{error}\n{error.pointer(statement)}").rstrip()) from None
        except StoreFailure as error:
            raise StoreError(self._engine.store.explain(error)) from None
        if answer.has_only_failures:
            raise HotspiderError(plain("\n".join(answer.failures)))
        self._show(answer)
        for doubt in (*answer.failures, *answer.notes):
            print(plain(doubt), file=sys.stderr)


def converse(runner: QueryRunner) -> None:
    print(_HELP)
    remember = _open_history(runner.options)
    with suppress(EOFError):
        while True:
            try:
                _take_turn(runner, remember)
            except KeyboardInterrupt:
                print()
            except HotspiderError as error:
                print(error, file=sys.stderr)
    print()


def _take_turn(runner: QueryRunner, remember: Callable[[str], None]) -> None:
    lines = [input("hotspider> ")]
    word = lines[0].strip(" ;").lower()
    if word in ("exit", "quit"):
        raise EOFError
    if word in ("", "help"):
        print(_HELP)
        return
    while is_unfinished("\n".join(lines)) and (line := input("       ... ")).strip():
        lines.append(line)
    remember(" ".join(lines))
    runner.ask("\n".join(lines))


def _open_history(options: Options) -> Callable[[str], None]:
    """Statements with an API key in them can be recalled in this session, but are not written down."""
    if sys.platform == "win32":  # it has no readline, and its terminal keeps a history itself
        return lambda statement: None
    import readline

    file = options.data_dir / "query_history"
    readline.set_auto_history(False)
    with suppress(OSError):
        for line in file.read_text("utf-8", "replace").splitlines()[-_HISTORY_LENGTH:]:
            readline.add_history(line)

    def remember(statement: str) -> None:
        readline.add_history(statement)
        if not holds_secret(statement):
            with suppress(OSError):  # a read-only folder should not end the console
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(mode=0o600)
                with file.open("a", encoding="utf-8", errors="replace") as history:
                    history.write(statement + "\n")

    return remember
