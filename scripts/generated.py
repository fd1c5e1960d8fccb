"""Files made from the code and the catalogue. Rewrite them with: python -m scripts.generated"""

import json
import pkgutil
import re
from collections import Counter
from urllib.parse import urlsplit

from hotspider.config.catalogue import load_catalogue
from hotspider.config.files import MODELS, PER_LIST_KEYS, RESERVED_NAMES, default_name
from hotspider.config.schema import json_schema, schema_text
from scripts.reference import command_reference, table
from tests.lists.evidence import basis
from tests.project import ROOT

NOTICE = "<!-- Generated: python -m scripts.generated -->\n"
CONFIG_INTRODUCTION = f"""\
# Config reference

Every key of a source or watch file. [Sources](../sources.md) shows them in use, and
`hotspider check` validates a folder.

- Files end in `.yaml` or `.yml` and are UTF-8, or UTF-16 with a BOM. Subfolders are only for tidiness.
  Files whose names start with `.`, `~` or `#` are ignored.
- A name holds letters, digits, `_`, `-` and `.`. These are taken: {", ".join(sorted(RESERVED_NAMES))}.
- Values are read as typed: `996`, `no` and `3.10` are text wherever text is wanted.
- A duration is seconds, or such as `500ms`, `90s`, `10m`, `2h`, `7d` or `2w`.
- "One or more" takes a single value or a list.
- `extends` merges mappings one level deep, and `null` removes a key. `boards` are inherited too.
- Beside its params, each list may set {", ".join(f"`{key}`" for key in PER_LIST_KEYS)}.
- A `revisit` mapping takes what it leaves out from the default.
- For completion in an editor, start a file with `# yaml-language-server: $schema=schema.json`.
  `hotspider schema` prints that file, and `hotspider init` writes it.
"""
SOURCES_INTRODUCTION = (ROOT / "scripts/sources_introduction.md").read_text("utf-8")
TYPE_WORDS = {"integer": "whole number", "boolean": "true or false", "object": "mapping", "string": "text"}


def heading(model_name):
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", model_name.removesuffix("Source")).capitalize()


def type_in_words(schema, linked):
    if "$ref" in schema:
        linked.append(name := schema["$ref"].rpartition("/")[2])
        return f"[{heading(name).lower()}](#{heading(name).lower().replace(' ', '-')})"
    if "anyOf" in schema:
        choices = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        if choices[-1].get("items") == choices[0]:
            return f"one or more: {type_in_words(choices[0], linked)}"
        return " or ".join(type_in_words(choice, linked) for choice in choices)
    if "enum" in schema or "const" in schema:
        return ", ".join(
            f"`{json.dumps(word).strip(chr(34))}`" for word in schema.get("enum") or [schema["const"]]
        )
    kind = schema.get("type", "value")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object" and schema.get("additionalProperties", True) is not True:
        return f"mapping to {type_in_words(schema['additionalProperties'], linked)}"
    if kind == "array":
        return "a list"
    return "regex" if schema.get("format") == "regex" else schema.get("title", TYPE_WORDS.get(kind, kind))


def default_in_words(key, schema, required):
    value = schema.get("default")
    if isinstance(value, dict):
        value = {name: item for name, item in value.items() if item} if key == "revisit" else None
    if key in required:
        return "required"
    written = re.sub(r'\.0\b|"', "", json.dumps(value, ensure_ascii=False))
    return "" if value in (None, []) else f"`{written}`"


def config_reference():
    definitions, text = json_schema()["$defs"], NOTICE + CONFIG_INTRODUCTION
    linked, done = [pkgutil.resolve_name(model).__name__ for model in MODELS.values()], set()
    for name in linked:  # it grows as the tables link to more models
        if name not in done:
            done.add(name)
            model = definitions[name]
            required = model.get("else", model).get("required", [])
            rows = [
                [
                    f"`{key}`",
                    type_in_words(one, linked),
                    default_in_words(key, one, required),
                    one.get("description", ""),
                ]
                for key, one in model["properties"].items()
            ]
            text += f"\n## {heading(name)}\n\n{model['description']}\n\n"
            text += table(["Key", "Value", "Default", "Meaning"], rows)
    return text


def source_table():
    catalogue = load_catalogue(None)
    lists, rows, counts = catalogue.lists.values(), [], Counter()
    for source in [*lists, *catalogue.sites.values()]:
        is_list = source.kind == "list"
        host = urlsplit(source.url if is_list else source.start_urls[0]).hostname
        rests_on = basis(source.name, default_name(catalogue.files[source.name]))
        counts[rests_on.partition(",")[0]] += is_list
        state = "" if source.enabled else "By tag." if is_list and source.by_tag else "**Off.**"
        note = f"{state} {source.note or ''}".strip()
        rows.append([f"`{source.name}`", source.title, host, ", ".join(source.tags), rests_on, note])
    introduction = SOURCES_INTRODUCTION.format(
        lists=len(lists),
        enabled=sum(source.enabled and not source.queries_only for source in lists),
        by_tag=sum(source.by_tag and not source.enabled for source in lists),
        tags=", ".join(f"`{tag}`" for tag in sorted({tag for source in lists for tag in source.tags})),
        **counts,
    )
    return f"{NOTICE}{introduction}\n{table(['Name', 'Title', 'Host', 'Tags', 'Rests on', 'Note'], rows)}"


GENERATED = {
    "docs/reference/config.md": config_reference,
    "docs/reference/commands.md": lambda: NOTICE + command_reference(),
    "docs/reference/bundled.md": source_table,
    "spiders_config/schema.json": schema_text,
}

if __name__ == "__main__":
    for path, generate in GENERATED.items():
        (ROOT / path).write_text(generate(), encoding="utf-8")
