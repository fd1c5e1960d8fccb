"""The one way from a visitor's text to a config that may be saved, previewed or sent to."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hotspider.config.files import MODELS, Described, default_name, parse_file, shipped_files
from hotspider.config.problems import BadFile, Problem
from hotspider.config.values import KeyPath, Mistake, did_you_mean
from hotspider.config.writing import Keys, changed, keys_of, plain_lines
from hotspider.config.yaml_text import MAX_BYTES, YamlError, load_yaml
from hotspider.editing import rules
from hotspider.editing.folder import ConfigFile
from hotspider.editing.refusals import Conflict, EditRefused, Forbidden, TooLong
from hotspider.editing.secrets import restored


@dataclass(frozen=True)
class ValidFile:
    file: ConfigFile
    text: str
    """With its secrets, and with the address guard if it needs that."""
    sources: list[Described]
    """The file's source or watch, then the lists under its `boards`."""


def validate(file: ConfigFile, text: str, downloads: Path, *, allow_private: bool) -> ValidFile:
    """Raises Refused or BadFile."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise TooLong("The file is larger than 1 MB.")
    with as_problems(file.name):
        text = plain_lines(text.encode(errors="replace").decode())
        load_yaml(text)  # its limits hold before anything else reads the text
        text = restored(text, _old_text(file))
        own, lines = load_yaml(text)
        old = old_keys(file)
        _check_parent(own, file, lines)
        new = keys_of(text)
        _check_spelling(new.keys() - old.keys(), lines)
        rules.check_change(old, new, lines, downloads)
    sources = _parse(file, text)
    rules.check_result(old, [source.model_dump() for source in sources])
    if sources[0].name != file.name:
        raise EditRefused("`name` must stay `{name}`.", name=file.name, line=lines.get(("name",)))
    needs_guard = rules.needs_guard(old, new) or old.get("public_only") != new.get("public_only")
    if needs_guard and not (allow_private or sources[0].public_only):
        text = changed(text, ("public_only",), True)
        sources = _parse(file, text)
    return ValidFile(file, text, sources)


def old_keys(file: ConfigFile) -> Keys:
    """A file that cannot be read has none, and so grants nothing."""
    with suppress(YamlError, Mistake, RecursionError):
        return keys_of(_old_text(file))
    return {}


@contextmanager
def as_problems(name: str) -> Iterator[None]:
    try:
        yield
    except (YamlError, Mistake) as error:
        raise BadFile([Problem(f"{name}.yaml", getattr(error, "line", 1), name, str(error))]) from None
    except RecursionError:
        raise BadFile([Problem(f"{name}.yaml", 1, name, "it is nested too deeply")]) from None


def _old_text(file: ConfigFile) -> str:
    with suppress(Conflict):
        return file.text
    return ""


def _parse(file: ConfigFile, text: str) -> list[Described]:
    return parse_file(text, default_name(file.path), file.path.name)


def _check_parent(own: Keys, file: ConfigFile, lines: dict[KeyPath, int]) -> None:
    """In a checkout `extends` can also name a file of the owner's, whose later edits nobody would check."""
    if "extends" not in own or (parent := str(own["extends"])) in shipped_files():
        return
    with suppress(YamlError):
        if load_yaml(_old_text(file))[0].get("extends") == parent:
            return
    hint = did_you_mean(parent, shipped_files())
    raise Forbidden("`extends` must name a bundled source.{hint}", hint=hint, line=lines.get(("extends",)))


def _check_spelling(keys: set[str], lines: dict[KeyPath, int]) -> None:
    """A misspelt key is a typo to explain, and not an attempt to refuse."""
    for key in sorted(keys - _known_keys()):
        raise YamlError(lines.get((key,), 1), f"{key}: unknown key.{did_you_mean(key, _known_keys())}")


@cache
def _known_keys() -> frozenset[str]:
    models = map(pkgutil.resolve_name, MODELS.values())
    return rules.SAFE_KEYS.union(
        one.alias or name for model in models for name, one in model.model_fields.items()
    )
