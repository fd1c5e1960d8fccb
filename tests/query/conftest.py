import pytest

from hotspider.fetching import runtime
from hotspider.query.engine import open_engine
from hotspider.query.limits import HTTP_LIMITS
from tests.query.engine import entered


@pytest.fixture
def engine(project, no_delay):
    with entered(open_engine(project.options)) as engine:
        yield engine


@pytest.fixture
def ask(engine):
    def run(statement, limits=HTTP_LIMITS, **variables):
        return runtime.run(engine.run(statement, variables, limits))

    return run


@pytest.fixture
def rows(ask):
    def run(statement, **variables):
        answer = ask(statement, **variables)
        assert not answer.failures
        return answer.records()

    return run
