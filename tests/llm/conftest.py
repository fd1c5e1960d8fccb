import pytest

from tests.llm.endpoint import KEY, Endpoint
from tests.watches.conftest import bench, webhook  # noqa: F401


@pytest.fixture(autouse=True)
def endpoint(project, serve):
    endpoint = Endpoint(serve)
    project.env |= {
        "HOTSPIDER_LLM_URL": f"{endpoint.site.url}/v1",
        "HOTSPIDER_LLM_MODEL": "small",
        "HOTSPIDER_LLM_KEY": KEY,
    }
    return endpoint
