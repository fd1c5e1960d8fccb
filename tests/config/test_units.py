"""A limit beyond which data is deleted needs its unit."""

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.options import Options
from hotspider.errors import UsageError


@pytest.mark.parametrize("typed", ["90", 90, 0.5, " 90 ", "９０", "6m", "6 m"])
def test_a_retention_without_a_clear_unit_is_refused(typed):
    with pytest.raises(UsageError, match=r"HOTSPIDER_RETENTION.*unit"):
        Options.from_settings({"HOTSPIDER_RETENTION": typed})


@pytest.mark.parametrize(("typed", "seconds"), [("90d", 7776000), ("7天", 604800), ("30min", 1800)])
def test_a_retention_keeps_its_unit_on_the_way_to_a_crawl(typed, seconds):
    options = Options.from_settings({"HOTSPIDER_RETENTION": typed})
    assert Options.from_settings(options.as_settings()).retention == seconds


def test_a_crawl_does_not_start_with_such_a_retention(project):
    project.env["HOTSPIDER_RETENTION"] = "90"
    assert "such as 90d" in project.crawl(status=2).stderr


@pytest.mark.parametrize(
    "keys", ["kind: site\nstart_urls: http://a.test/", "url: http://a.test/\nformat: feed"]
)
def test_the_size_of_archives_needs_a_unit(keys):
    assert parse_source(f"{keys}\nwarc: w\nwarc_max_size: 20GB", "a").warc_max_size == 20 * 10**9
    with pytest.raises(UsageError, match="needs a unit"):
        parse_source(f"{keys}\nwarc: w\nwarc_max_size: 20", "a")
