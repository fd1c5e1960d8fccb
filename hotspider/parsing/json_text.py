"""JSON, also where a script wraps it (JSONP, a variable, a guard) or writes it as a JavaScript literal."""

import json
import re
from typing import Any

from hotspider.errors import Cause, SourceError

_WRAPPER = re.compile(
    r"""(?:\)]}',?|while\s?\(1\);|for\s?\(;;\);|/\*.{0,200}?\*/|try\s*\{|\s)*+
    (?:[\w$][^(){}<>\n]{0,200}?[(=]\s*|\(\s*)?(?:JSON\.parse\(\s*(?=["'])|(?=[{\[]))""",
    re.VERBOSE | re.DOTALL,
)
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)

_JS_STRING = r"""\"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_JS_SPACE = r"\s+|//[^\n]*|/\*.*?(?:\*/|\Z)"
# A slash starts a regular expression only where a value can start; elsewhere it divides.
_JS_REGEX = r"(?<=[:,(\[=])\s*+/(?![/*])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,500}+/"
_JS_TOKEN = re.compile(
    rf"""(?P<regex>{_JS_REGEX})|(?P<space>{_JS_SPACE})|(?P<string>{_JS_STRING})|(?P<mark>[{{}}\[\](),:])"""
    r"""|(?P<word>[^\s{}\[\](),:"'`/=]+|[/=])|(?P<unclosed>.)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,6})\}|(\r\n|.))", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | {"\n": "", "\r\n": ""}
_JS_NUMBER = re.compile(
    r"[-+]?(?:(0[xob][\da-f_]+|[1-9][\d_]*|0)|(0[0-7]+)|[\d_.]+(?:e[-+]?\d+)?)", re.IGNORECASE
)
_JS_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(["true", "!0"], True),
    **dict.fromkeys(["false", "!1"], False),
    **dict.fromkeys(["null", "undefined", "void 0", "NaN", "Infinity", "-Infinity"]),
}


def parse_json(text: str, *, embedded: bool = False) -> Any:
    """`embedded` text is cut from a page: its value is the first in it, and may be a JavaScript literal."""
    text = text.strip().lstrip("\ufeff")
    try:
        try:
            return _DECODER.decode(text)
        except ValueError:
            start = _start_of_value(text, embedded)
            if start is None or not (start or embedded):  # plain JSON that is broken is never guessed at
                raise
            return _script_value(text[start:])
    except RecursionError:
        raise SourceError(Cause.TOO_LARGE, "The JSON is nested too deeply.") from None
    except ValueError as error:
        if text.startswith("<"):
            message = "Expected JSON, but the site sent a page, which may be a login or block page."
            advice = "If the JSON is inside the page, point to it with `embedded`."
            raise SourceError(Cause.UNREADABLE, message, advice) from None
        reason = f"not valid JSON: {error}" if text else "empty"
        raise SourceError(
            Cause.UNREADABLE, f"The {'text found' if embedded else 'response'} is {reason}."
        ) from None


def _start_of_value(text: str, embedded: bool) -> int | None:
    found = _WRAPPER.match(text) or (re.search(r"(?=[{\[])", text) if embedded else None)
    return found.end() if found else None


def _script_value(text: str) -> Any:
    if text.startswith(("'", '"')):  # the argument of JSON.parse
        return _DECODER.decode(read_literal(text))
    try:
        return _DECODER.raw_decode(text)[0]
    except ValueError:
        return read_literal(text)


def read_literal(text: str) -> Any:
    """The object, array or string that `text` starts with. What follows it is ignored.

    A value that only running would tell, such as a function or a variable, is given as its source text:
    `{a: !0, b: f(1)}` is `{"a": True, "b": "f(1)"}`. Raises ValueError for what is no literal.
    """
    reader = _LiteralReader(text)
    return _unquote(reader.token[0]) if reader.token.lastgroup == "string" else reader.value()


class _LiteralReader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = (token for token in _JS_TOKEN.finditer(text) if token.lastgroup != "space")
        self._advance()

    def value(self) -> Any:
        """Leaves `token` at the value's closing bracket, or for a plain value at what follows it."""
        if self.token[0] == "{":
            return self._object()
        return self._array() if self.token[0] == "[" else self._plain()

    def _advance(self) -> None:
        token = next(self._tokens, None)
        if token is None or token.lastgroup == "unclosed":
            raise ValueError("it is cut short")
        self.token: re.Match[str] = token

    def _array(self) -> list[Any]:
        items = []
        self._advance()
        while self.token[0] != "]":
            items.append(self._member("]"))
        return items

    def _object(self) -> dict[str, Any]:
        members = {}
        self._advance()
        while self.token[0] != "}":
            key = self.token
            self._advance()
            if key.lastgroup == "mark" or self.token[0] != ":":
                raise ValueError(f"expected a name and a colon at character {key.start()}")
            self._advance()
            members[_unquote(key[0]) if key.lastgroup == "string" else key[0]] = self._member("}")
        return members

    def _member(self, closer: str) -> Any:
        is_nested = self.token[0] in ("{", "[")
        value = self.value()
        if is_nested:
            self._advance()
        if self.token[0] == ",":
            self._advance()
        elif self.token[0] != closer:
            raise ValueError(f"expected a comma or {closer} at character {self.token.start()}")
        return value

    def _plain(self) -> Any:
        first, end, depth = self.token, self.token.start(), 0
        while depth or self.token[0] not in (",", "}", "]", ")"):
            depth += (self.token[0] in ("{", "[", "(")) - (self.token[0] in ("}", "]", ")"))
            end = self.token.end()
            self._advance()
        if first.lastgroup == "string" and first.end() == end:
            return _unquote(first[0])
        source = self._text[first.start() : end].strip()
        return _JS_CONSTANTS[source] if source in _JS_CONSTANTS else _number_or_text(source)


def _number_or_text(source: str) -> int | float | str | None:
    number = _JS_NUMBER.fullmatch(source)
    if not number:
        return source or None  # a hole in an array
    try:
        return int(source, 0) if number[1] else int(source, 8) if number[2] else float(source)
    except ValueError:
        return source


def _unquote(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    text = _ESCAPE.sub(_unescape, quoted[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")  # joins surrogate pairs


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])
