"""The JSON Schema of source files, for editors."""

import json
import pkgutil
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from hotspider.config.files import MODELS

SCHEMA_FILE = "schema.json"
_NULL = {"type": "null"}
_EXTENDS = {
    "type": "string",
    "description": "The bundled file to start from. This file's keys override its own.",
}
_BOARDS = {
    "type": ["object", "null"],
    "additionalProperties": {"type": ["object", "null"]},
    "description": "More sources from this file, named `NAME.LABEL`: each list's params.",
}


class _AsTyped(GenerateJsonSchema):
    """Editors retype `996` and `true`, which hotspider reads as text where it wants text."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"], "title": "text"}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().dict_schema(schema)
        if isinstance(values := described.get("additionalProperties"), dict):
            described["additionalProperties"] = _removable(values)
        return described

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _removable(schema: dict[str, Any]) -> dict[str, Any]:
    """In a file that extends another, null removes a key."""
    notes: dict[str, Any] = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    choices = [choice for choice in schema.get("anyOf", [schema]) if choice != _NULL]
    return {**notes, "anyOf": [*choices, _NULL]}


def json_schema() -> dict[str, Any]:
    models = {kind: pkgutil.resolve_name(name) for kind, name in MODELS.items()}
    _, schema = models_json_schema(
        [(model, "validation") for model in models.values()], schema_generator=_AsTyped
    )
    del schema["$defs"]["Revisit"]["required"]  # the kind's default completes it
    rules = []
    for kind, model in models.items():
        described = schema["$defs"][model.__name__]
        described["properties"] = {key: _removable(one) for key, one in described["properties"].items()}
        described["properties"] |= {"extends": _EXTENDS} | ({"boards": _BOARDS} if kind == "list" else {})
        if required := [key for key in described.pop("required") if key != "name"]:
            described |= {"if": {"required": ["extends"]}, "else": {"required": required}}
        is_kind = {"properties": {"kind": {"const": kind}}, "required": [] if kind == "list" else ["kind"]}
        rules.append({"if": is_kind, "then": {"$ref": f"#/$defs/{model.__name__}"}})
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "A hotspider source or watch",
        "type": "object",
        "properties": {"kind": {"enum": list(MODELS)}},
        "allOf": rules,
        **schema,
    }


def schema_text() -> str:
    return json.dumps(json_schema(), ensure_ascii=False, indent=1) + "\n"
