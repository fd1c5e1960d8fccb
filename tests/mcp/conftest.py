from tests.trends.three_days import history, server  # noqa: F401 (fixtures)
