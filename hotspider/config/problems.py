"""Mistakes in config files, in words and with their place."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from hotspider.config.values import KeyPath, did_you_mean
from hotspider.errors import UsageError

FILE_KEYS = ("extends", "boards")
_MAY_HOLD_SECRETS = ("headers", "notify", "query", "form", "json", "body", "login", "proxy")
# A value that fits neither choice of a union fails twice. The other choice's error says more.
_LESSER_CHOICES = ((("bool",), "bool"), (("list[any]",), "list"))
_EXPECTED = {
    "string_type": "a single value",
    "dict_type": "a mapping of `key: value` lines",
    "model_type": "a mapping of `key: value` lines",
    "int_parsing": "a whole number",
    "float_parsing": "a number",
    "bool_parsing": "true or false",
    "pattern_regex": "a valid regex",
    "zoneinfo_str": "a time zone such as Asia/Shanghai",
}
_OTHER_NAMES = {
    "items": "rows",
    "selector": "rows",
    "interval": "revisit",
    "charset": "encoding",
    "type": "format",
}


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int
    name: str
    """The source that the file was meant to describe."""
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class BadFile(UsageError):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def explain(error: ValidationError, model: type[BaseModel]) -> Iterator[tuple[KeyPath, str]]:
    """Each mistake's path of keys, and what to tell the user."""
    details = error.errors(include_url=False)
    misspelt_in = {detail["loc"][:-1] for detail in details if detail["type"] == "extra_forbidden"}
    for detail in details:
        path, kind, given = detail["loc"], detail["type"], detail["input"]
        if (path[-1:], kind.partition("_")[0]) in _LESSER_CHOICES:
            continue
        if kind == "extra_forbidden":
            yield path, _unknown_key(str(path[-1]), _keys_at(model, path[:-1]))
        elif kind == "missing":
            if path[:-1] not in misspelt_in:
                yield path[:-1], f"`{path[-1]}` is missing"
        elif kind in ("value_error", "assertion_error"):
            cause = detail["ctx"]["error"]
            yield (*path, *getattr(cause, "path", ())), str(cause)
        elif given is None:
            yield path, "it has no value"
        else:
            expected = f"expected {_EXPECTED[kind]}" if kind in _EXPECTED else detail["msg"]
            found = "" if path[0] in _MAY_HOLD_SECRETS else f", not {_describe(given)}"
            yield path, expected.replace("Input should be", "expected") + found


def _describe(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else f"a list of {len(value)}"
    return f"`{str(value)[:60]}`"


def _unknown_key(key: str, valid: list[str]) -> str:
    meant = _OTHER_NAMES[key] if _OTHER_NAMES.get(key) in valid else key
    return "unknown key." + (did_you_mean(meant, valid) or f" The keys here are: {', '.join(valid)}.")


def _keys_at(model: type[BaseModel], path: KeyPath) -> list[str]:
    steps = iter(path)
    for step in steps:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if step in fields:
            model = next(_models_in(fields[str(step)].annotation), model)
            if step == "fields":  # the next step is a name that the user chose
                next(steps, None)
    return [field.alias or name for name, field in model.model_fields.items()] + (
        [] if path else [*FILE_KEYS]
    )


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
