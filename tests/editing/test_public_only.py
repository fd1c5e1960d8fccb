"""The key that keeps a file under the address guard, in whichever process runs it."""

import pytest


@pytest.mark.parametrize(
    "keys",
    [
        "url: {url}\nrows: p\nfields: {{title: .}}",
        "url: {url}\nrows: p\nfields: {{title: .}}\nrender: true",
        "kind: site\nstart_urls: {url}",
    ],
)
def test_a_crawl_of_a_guarded_source_reaches_no_loopback_address(project, serve, keys):
    site = serve({"*": "<p>private"})
    project.write("inner", keys.format(url=site.url) + "\npublic_only: true")
    project.crawl_here("inner")
    assert (site.hits, project.db.sources.find_one()["cause"]) == ([], "address")
