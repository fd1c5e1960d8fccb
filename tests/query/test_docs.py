import re

from hotspider.query.engine import BUILT_IN_TABLES
from hotspider.query.syntax import Select
from tests.project import ROOT
from tests.query.rows import parsed

MANUAL = (ROOT / "docs/queries.md").read_text()


def test_every_example_is_valid():
    blocks = "".join(re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL))
    examples = [*re.split(r"\n(?=select)", blocks), *(table.example for table in BUILT_IN_TABLES.values())]
    assert all(isinstance(parsed(example), Select) for example in examples)


def test_every_table_key_and_field_is_documented():
    names = {
        name
        for table in BUILT_IN_TABLES.values()
        for name in (table.name, *table.keys, *(table.schema or ()))
    }
    assert {name for name in names if not re.search(f"`{name}[`=]", MANUAL)} == set()
