"""From one file's text to the sources that it describes: `kind`, `extends` and `boards`."""

import pkgutil
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import ValidationError

from hotspider.config.problems import BadFile, Problem, explain
from hotspider.config.typos import mend_typos
from hotspider.config.values import KeyPath, Mistake, did_you_mean
from hotspider.config.yaml_text import YamlError, load_yaml

if TYPE_CHECKING:
    from hotspider.config.lists import ListSource
    from hotspider.config.sites import SiteSource
    from hotspider.config.watches import Watch

Described: TypeAlias = "ListSource | SiteSource | Watch"

# Named, not imported: building a model takes time, and most folders hold only lists.
MODELS = {
    "list": "hotspider.config.lists:ListSource",
    "site": "hotspider.config.sites:SiteSource",
    "page": "hotspider.config.pages:WatchedPage",
    "watch": "hotspider.config.watches:Watch",
}
RESERVED_NAMES = frozenset(
    {"trending", "source", "html", "json", "xml", "rss", "atom", "feed", "csv", "pdf", "sitemap"}
    | {"entries", "events", "pages"}
)
PER_LIST_KEYS = ("title", "tags", "note", "enabled", "min_rows", "revisit")
_NAME = re.compile(r"\w[\w.-]{0,99}")


def bundled_folder() -> Traversable:
    """Inside the package in a wheel or egg; beside it in a checkout."""
    packaged = files("hotspider") / "bundled"
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "spiders_config"


def config_files(folder: Traversable, depth: int = 10) -> Iterator[Traversable]:
    """The YAML files in and under a folder, without editors' backups, locks and hidden files."""
    for item in sorted(folder.iterdir(), key=lambda item: item.name):
        if item.name.startswith((".", "~", "#")):
            continue
        if item.is_dir():
            yield from config_files(item, depth - 1) if depth else ()
        elif item.name.lower().removesuffix(".txt").endswith((".yaml", ".yml")):
            yield item


def default_name(file: Traversable) -> str:
    return re.sub(r"\.ya?ml(\.txt)?$", "", file.name, flags=re.IGNORECASE)


@cache
def bundled_files() -> dict[str, Traversable]:
    """What `extends` can name."""
    return {default_name(file): file for file in config_files(bundled_folder())} | shipped_files()


@cache
def shipped_files() -> dict[str, Traversable]:
    """Those that come with hotspider. They are in subfolders, and a checkout has its user's files above."""
    folders = (item for item in bundled_folder().iterdir() if item.is_dir())
    return {default_name(file): file for folder in folders for file in config_files(folder)}


def is_shipped(file: Traversable) -> bool:
    """Whether it is a bundled file, or the copy of one in an egg."""
    shipped = shipped_files().get(default_name(file))
    is_in_place = shipped and Path(str(shipped)).parts[-2:] == Path(str(file)).parts[-2:]
    return bool(shipped and is_in_place and file.is_file() and file.read_bytes() == shipped.read_bytes())


def check_name(name: str) -> None:
    """Raise ValueError if a source cannot be called this."""
    if name.lower() in RESERVED_NAMES:
        raise Mistake(f"the name `{name}` is hotspider's own. Rename the file, or set `name`.", "name")
    if not _NAME.fullmatch(name):
        message = f"the name `{name}` may hold only letters, digits, `_`, `-` and `.`."
        raise Mistake(f"{message} Rename the file, or set `name`.", "name")


def parse_file(text: str, name: str, file: str, warnings: list[Problem] | None = None) -> list[Described]:
    """The file's source, then one for each list under its `boards`, or a page's watch. Raises BadFile.

    Likely typos are added to `warnings`.
    """
    lines: dict[KeyPath, int] = {}

    def problem(path: KeyPath, message: str) -> Problem:
        place: KeyPath = ()
        for step in path:  # a step that the file lacks, such as the index of a lone item, is passed over
            place = (*place, step) if (*place, step) in lines else place
        keys = ".".join(step for step in path if isinstance(step, str) and re.fullmatch(r"[^][()]+", step))
        return Problem(file, lines.get(place, 1), name, f"{keys}: {message}" if keys else message)

    sources, at = list[Described](), tuple[str | int, ...]()
    try:
        keys, lines = load_yaml(text)
        name = keys["name"] if isinstance(keys.get("name"), str) else name
        keys = {"name": name, **inherit(keys)}
        typos = [problem(*typo) for typo in mend_typos(keys)]
        model = _model(keys)
        for at, variant in _variants(keys):  # noqa: B007  (`at` places a list's mistakes)
            sources += _described(model, variant)
            check_name(sources[-1].name)
    except YamlError as error:
        raise BadFile([Problem(file, error.line, name, str(error))]) from None
    except RecursionError:
        raise BadFile([problem((), "a template, selector or regex is nested too deeply")]) from None
    except Mistake as error:
        raise BadFile([problem((*at, *error.path), str(error))]) from None
    except ValidationError as error:
        found = [problem((*at, *path), message) for path, message in explain(error, model)]
        raise BadFile(sorted(found, key=lambda problem: problem.line)) from None
    if warnings is not None:
        warnings += typos
    return sources


def outline_file(text: str, name: str) -> list[Described]:
    """The names, titles and tags of the sources in a file that is known to be valid, and nothing else."""
    keys = {"name": name, **inherit(load_yaml(text)[0])}
    model, kept = _model(keys), ("name", "title", "tags")
    return [
        model.model_construct(fields={}, **{key: one[key] for key in kept if key in one})
        for _, one in _variants(keys)
    ]


def _described(model: Any, keys: dict[str, Any]) -> list[Described]:
    if keys.get("kind") != "page":
        return [model.model_validate(keys)]
    from hotspider.config.pages import site_and_watch

    return [*site_and_watch(keys)]


def _model(keys: dict[str, Any]) -> Any:
    if "kind" not in keys:
        for key, kind in (("start_urls", "site"), ("notify", "watch"), ("match", "watch")):
            if key in keys:
                kind = "page" if kind == "watch" and "url" in keys and "rows" not in keys else kind
                raise Mistake(f"this key belongs to a {kind}. Add the line `kind: {kind}`.", key)
    kind = str(keys.get("kind", "list"))
    if kind not in MODELS:
        raise Mistake(f"expected list, site, page or watch.{did_you_mean(kind, MODELS)}", "kind")
    return pkgutil.resolve_name(MODELS[kind])


def inherit(keys: dict[str, Any]) -> dict[str, Any]:
    """Lay the keys over those of the bundled source. Mappings merge one level deep, and null removes."""
    if "extends" not in keys:
        return keys
    parent = str(keys.pop("extends"))
    bundled = bundled_files()
    if parent not in bundled:
        raise Mistake(f"there is no bundled file `{parent}`.{did_you_mean(parent, bundled)}", "extends")
    merged = inherit(load_yaml(bundled[parent].read_text("utf-8"))[0])
    for key, value in keys.items():
        if value is None and key in merged:
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            both = {**merged[key], **value}
            merged[key] = {name: item for name, item in both.items() if item is not None or key == "params"}
        else:
            merged[key] = value
    return merged


def _variants(keys: dict[str, Any]) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    lists = (keys.pop("boards", None) or {}) if keys.get("kind", "list") == "list" else {}
    if not isinstance(lists, dict) or not all(isinstance(own_keys, dict) for own_keys in lists.values()):
        raise Mistake("expected each list's params, such as {movie: {board: movie}}", "boards")
    params = keys.get("params", {})
    if isinstance(params, dict) and not params:
        params = {key: None for own_keys in lists.values() for key in own_keys if key not in PER_LIST_KEYS}
    yield (), {**keys, "params": params} if lists else keys
    for label, own_keys in lists.items():
        for key in own_keys.keys() - {*params, *PER_LIST_KEYS}:
            hint = did_you_mean(key, [*params, *PER_LIST_KEYS])
            raise Mistake(f"there is no such key in `params`.{hint}", "boards", label, key)
        yield (
            ("boards", label),
            {
                **keys,
                "name": f"{keys['name']}.{label}",
                "title": f"{keys.get('title') or keys['name']} · {label}",
                "params": {name: own_keys.get(name, default) for name, default in params.items()},
                **{key: value for key, value in own_keys.items() if key not in params},
            },
        )
