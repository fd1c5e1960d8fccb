import pytest

from hotspider.items import Page, utc_now
from hotspider.storage.frontier import url_id
from hotspider.storage.pages import PageContent, Pages
from tests.web.conftest import server  # noqa: F401


@pytest.fixture
def put(db):
    """`put(path, text, title=...)` stores a page, and gives its id."""

    def save(path, text, title="", source="site", **more):
        url = f"http://site.example{path}"
        page = Page(source=source, url=url, title=title, text=text, depth=1, fetched_at=utc_now(), **more)
        db.run(
            Pages(db.store).save([PageContent.without_visit(page, url_id(source, url), "site.example")], 10)
        )
        return url_id(source, url)

    return save
