"""Statements run on rows in memory."""

from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

from hotspider.query.evaluation import evaluate
from hotspider.query.parser import parse
from hotspider.query.plan import make_plan
from hotspider.query.values import Row

NOW = datetime(2026, 3, 1, 12, tzinfo=ZoneInfo("Asia/Shanghai"))


def parsed(statement, now=NOW, **variables):
    return parse(statement, variables, now)


def select(statement, records, schema=None, **variables):
    plan = make_plan(parsed(statement, **variables), schema)
    return [row.fields for row in evaluate(plan, (Row("row", dict(each)) for each in records), 1000)]


def passing(condition, values, **variables):
    """The values of `a` that pass."""
    rows = select(f"select * from t where {condition}", [{"a": value} for value in values], **variables)
    return [row["a"] for row in rows]


def conditions_of(tests):
    """A strategy that joins these tests with NOT, AND and OR."""

    def joined(inner):
        pairs = st.builds("{} {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
        return st.builds("not ({})".format, inner) | pairs

    return st.recursive(tests, joined, max_leaves=4)
