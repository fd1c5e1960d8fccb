import pytest

from tests.e2e.extending.sources import OneList, OneSite


@pytest.fixture(params=[OneList, OneSite], ids=["list", "site"])
def source(request, project, serve):
    one = request.param(project, serve())
    one.configure()
    return one
