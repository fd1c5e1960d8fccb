"""Text to a `Statement`. A syntax error says where it is, and what could have stood there."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.exceptions import VisitError

from hotspider.query.builder import Builder
from hotspider.query.errors import LimitError, QueryError
from hotspider.query.limits import MAX_LENGTH, MAX_NESTING
from hotspider.query.syntax import (
    Statement,
)

_TERMINAL_WORDS = {
    "$END": "EOF",
    "PATH": "a name",
    "TABLE": "a table",
    "STRING": "a quoted string",
    "NUMBER": "a number",
    "VARIABLE": "a @variable",
}


def parse(text: str, variables: Mapping[str, Any], now: datetime) -> Statement:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"The statement has {len(text):,} characters. The limit is {MAX_LENGTH:,}.")
    try:
        statement: Statement = Builder(variables, now).transform(_tree(text))
    except VisitError as error:
        raise error.orig_exc from None
    return statement


def is_unfinished(text: str) -> bool:
    """Whether it is right so far, but stops short."""
    try:
        _tree(text)
    except QueryError as error:
        return error.at == len(text.rstrip())
    return False


@cache
def _grammar() -> Lark:
    return Lark(files("hotspider.query").joinpath("grammar.lark").read_text("utf-8"), parser="lalr")


def _tree(text: str) -> Tree[Token]:
    parser: Any = _grammar().parse_interactive(text)  # Lark leaves its methods untyped
    depth, previous = 0, ""
    try:
        for token in parser.iter_parse():
            opens = token.type == "LPAR" or (previous == "CASE" and token.type in ("WHEN", "PATH", "CASE"))
            depth, previous = depth + opens - (token.type in ("RPAR", "END")), token.type
            if depth > MAX_NESTING:
                message = f"Parentheses and CASE nest deeper than the limit of {MAX_NESTING}."
                raise LimitError(message, token.start_pos)
        tree: Tree[Token] = parser.feed_eof()
    except UnexpectedCharacters as error:
        raise _syntax_error(text, error.pos_in_stream or 0, parser.accepts()) from None
    except UnexpectedToken as error:
        at = len(text.rstrip()) if error.token.type == "$END" else error.token.start_pos
        raise _syntax_error(text, at, parser.accepts()) from None
    return tree


def _syntax_error(text: str, at: int, expected: set[str]) -> QueryError:
    """In YQL's words, which count columns from 0."""
    found = re.match(r"\w{1,30}|\S", text[at:])
    got = found[0] if found else "<EOF>"
    words = sorted({_word_for(terminal) for terminal in expected})
    if got in ("'", '"') and "STRING" in expected:
        problem = "this quote is never closed"
    elif got in "“”‘’，（）＝":
        problem = f"'{got}' is typographic or full-width: type the plain character"
    elif len(words) == 1:
        problem = f"missing {words[0]} at '{got}'"
    else:
        problem = f"expecting {', '.join(words[:-1])} or {words[-1]} got '{got}'"
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at) - 1
    return QueryError(f"Query syntax error(s) [line {line}:{column} {problem}]", at)


def _word_for(terminal: str) -> str:
    if terminal in _TERMINAL_WORDS:
        return _TERMINAL_WORDS[terminal]
    spelling = _grammar().get_terminal(terminal).pattern.value
    return spelling.upper() if spelling.isalpha() else f"'{spelling}'"
