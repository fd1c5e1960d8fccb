"""Generated clients are named after the OpenAPI document's schemas."""

import re


def test_schemas_go_by_the_words_of_the_routes(server):
    answer = server.get("/openapi.json")
    schemas = set(answer.json()["components"]["schemas"])
    assert {"Event", "Slice_Event_", "Board", "Slice_Board_", "BoardEntry", "Wording"} <= schemas
    assert set(re.findall(r"#/components/schemas/([\w-]+)", answer.text)) <= schemas
