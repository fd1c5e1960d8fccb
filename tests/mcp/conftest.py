from tests.pages.conftest import put  # noqa: F401
from tests.trends.three_days import history, server  # noqa: F401 (fixtures)
