"""The API's reference, drawn from its OpenAPI description, with a form to try each route."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Response

from hotspider.web.dashboard.view import CurrentView

router = APIRouter()


@router.get("/docs")
async def reference(view: CurrentView) -> Response:
    description = view.request.app.openapi()
    routes = defaultdict(list)
    for path, methods in description["paths"].items():
        if not (route := methods.get("get")):  # a link cannot try it
            continue
        answer = route["responses"]["200"].get("content", {}).get("application/json", {}).get("schema")
        routes[route["tags"][0]].append(
            {"parameters": [], **route, "path": path, "answer": answer and _type(answer)}
        )
    shapes = {
        shape["title"]: {name: _type(field) for name, field in shape["properties"].items()}
        for shape in description["components"]["schemas"].values()
        if "properties" in shape and not shape["title"].startswith(("Slice", "HTTP", "Validation"))
    }
    return view.render("reference", routes=routes, shapes=shapes)


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        name: str = schema["$ref"].rpartition("/")[2]
        return f"{{items: [{name[6:-1]}], next}}" if name.startswith("Slice_") else name
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "items" in schema:
        return f"[{_type(schema['items'])}]"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"{{name: {_type(values)}}}"
    return " | ".join(schema.get("enum", [])) or str(schema.get("format") or schema.get("type", "any"))
