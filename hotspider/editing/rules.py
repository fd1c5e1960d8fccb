"""What may be changed over HTTP. A key, a channel or a piece of a template is refused unless it is listed.

The rules read plain keys, before validation, because validating `python` already imports a module.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from jinja2 import TemplateSyntaxError, nodes

from hotspider.config.files import PER_LIST_KEYS
from hotspider.config.templates import is_template, parse_template
from hotspider.config.values import KeyPath
from hotspider.config.writing import Keys
from hotspider.editing.refusals import Forbidden
from hotspider.nested import strings_in


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


HARMLESS_KEYS = _words("""
    name title tags note enabled by_tag revisit delay concurrency timeout min_rows limit
    match changed price_falls back_in_stock failures digest quiet_hours
""")
"""They have no say in where a request goes, or in what it carries."""
SAFE_KEYS = HARMLESS_KEYS | _words("""
    kind boards public_only headers encoding timezone render robots
    url params method query json form body warm_up paging format embedded namespaces delimiter rows fields
    follow skip keep drop required sort key ignore_params row_name
    start_urls allow deny max_depth max_pages sitemaps ascend mime_types focus scholarly article changes
    never_ignore
    sources notify download escalate message briefing lang
""")

# Apprise also has channels that write to this machine's log or desktop, and options that read its files.
_SCHEMES = _words("""
    http https json jsons form forms xml xmls mailto mailtos tgram slack discord wecombot feishu lark dingtalk
    bark barks ntfy ntfys gotify gotifys pushdeer pushdeers pushplus schan pover pbul
""")
_OPTIONS = _words("""
    to from cc bcc reply name user pass smtp mode format token secret topic priority tags sound group level
    silent preview method
""")
_FILE_OPTIONS = re.compile("template|(?<!pro)file|pgp")
_TEMPLATE_PARTS = _words("""
    Output TemplateData Name Const List Getattr Getitem Slice Filter Keyword Concat Add Sub Neg
    If CondExpr Compare Operand And Or Not Test
""")
_FILTERS = _words("""
    raw urlencode date shift seconds milliseconds default d lower upper title capitalize trim replace truncate
    int float round abs string first last join length striptags
""")


def is_locked(keys: Keys) -> bool:
    """Whether a source holds something of the machine's, which a changed request could carry away."""
    return keys.get("kind") != "watch" and bool(keys.keys() - SAFE_KEYS or _uses_env(keys))


def needs_guard(old: Keys, new: Keys) -> bool:
    """Whether the change has a say in which addresses are connected to."""
    if new.get("kind") == "watch":
        return bool(_new_channels(old, new)) or new.get("download") not in (None, old.get("download"))
    return bool(_changed_keys(_without_labels(old), _without_labels(new)) - HARMLESS_KEYS - {"public_only"})


def check_change(old: Keys, new: Keys, lines: dict[KeyPath, int], downloads: Path) -> None:
    """Raise Forbidden, unless anyone who may edit can turn the keys `old` into `new`."""
    changed = sorted(_changed_keys(old, new))
    for key in changed:
        line = lines.get((key,))
        if key not in SAFE_KEYS:
            raise _only_in_file(key, line)
        for text in set(strings_in(new.get(key))).difference(strings_in(old.get(key))):
            _check_template(text, line)
    if is_locked(old) and (needs_guard(old, new) or {"kind", "public_only"}.intersection(changed)):
        raise Forbidden(
            "This source uses the server's secrets, programs or folders, "
            "so only its labels and its pace can be changed here."
        )
    if "kind" in changed and not SAFE_KEYS.issuperset(new):
        raise _only_in_file("kind")
    sent = {key: value for key, value in old.items() if key in SAFE_KEYS and key != "notify"}
    for key in (key for key in changed if _uses_env(sent.get(key))):
        raise _only_in_file(key)
    for channel in _new_channels(old, new):
        if _uses_env(sent):
            raise _only_in_file("notify")
        _check_channel(channel, lines.get(("notify",)))
    if "download" in changed:
        _check_download(old, new, downloads, lines.get(("download",)))


def check_result(old: Keys, validated: list[Keys]) -> None:
    """In case validation, which forgives typos, has made a template of a text that was none."""
    if _uses_env(validated) and not _uses_env(old):
        raise _only_in_file("env")


def _only_in_file(key: str, line: int | None = None) -> Forbidden:
    return Forbidden("`{key}` can only be set in the file, on the server.", key=key, line=line)


def _check_template(text: str, line: int | None) -> None:
    if _uses_env(text):
        raise _only_in_file("env", line)
    for part in _template_parts(text):
        is_odd_filter = isinstance(part, nodes.Filter) and part.name not in _FILTERS
        if is_odd_filter or type(part).__name__ not in _TEMPLATE_PARTS:
            raise Forbidden(
                "A template that is saved here can use values, conditions and simple filters, "
                "but no calls, loops or products.",
                line=line,
            )


def _check_channel(channel: Any, line: int | None) -> None:
    scheme, _, rest = str(channel).partition("://")
    if is_template(str(channel)) or scheme.lower() not in _SCHEMES:
        raise Forbidden("This is not the address of a channel that can be added here.", line=line)
    is_webhook = scheme.lower() in ("http", "https")  # whose parameters are the service's own
    for option in re.findall(r"[?&;]([^=?&;]*)=", unquote(rest) if is_webhook else rest):
        name = unquote(option).strip().lower()
        if _FILE_OPTIONS.search(name) if is_webhook else name not in _OPTIONS:
            raise Forbidden("A channel that is added here cannot have `{name}`.", name=name[:20], line=line)


def _check_download(old: Keys, new: Keys, downloads: Path, line: int | None) -> None:
    """Not anywhere in the data folder, since programs and config files are there too."""
    if old.keys() - SAFE_KEYS:  # `run` is given the files
        raise _only_in_file("download", line)
    before, after = (one.get("to") if isinstance(one, dict) else one for one in map(_download, (old, new)))
    if after in (None, before):
        return
    with suppress(ValueError, OSError):
        if Path(str(after)).is_absolute() and Path(str(after)).resolve().is_relative_to(downloads.resolve()):
            return
    raise Forbidden("Files can only be saved under `{folder}`.", folder=downloads, line=line)


def _download(keys: Keys) -> Any:
    return keys.get("download")


def _changed_keys(old: Keys, new: Keys) -> set[str]:
    return {key for key in {*old, *new} if old.get(key) != new.get(key)}


def _without_labels(keys: Keys) -> Keys:
    """Each list under `boards` has labels of its own, unless a param has the same name."""
    lists, params = keys.get("boards"), keys.get("params")
    if not isinstance(lists, dict) or not all(isinstance(one, dict) for one in lists.values()):
        return keys
    labels = HARMLESS_KEYS.intersection(PER_LIST_KEYS).difference(params if isinstance(params, dict) else ())
    bare = {label: {key: one[key] for key in one.keys() - labels} for label, one in lists.items()}
    return {**keys, "boards": bare}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _new_channels(old: Keys, new: Keys) -> list[Any]:
    return [one for one in as_list(new.get("notify")) if one not in as_list(old.get("notify"))]


def _uses_env(value: Any) -> bool:
    parts = (part for text in strings_in(value) for part in _template_parts(text))
    return any(isinstance(part, nodes.Name) and part.name == "env" for part in parts)


def _template_parts(text: str) -> list[nodes.Node]:
    """None for one that does not parse, which validation refuses wherever it would be rendered."""
    with suppress(TemplateSyntaxError):
        return list(parse_template(text).find_all(nodes.Node)) if is_template(text) else []
    return []
