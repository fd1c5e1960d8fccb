import pytest

from benchmarks import conformance


def misses(check, folder):
    results = list(check(folder))
    assert results
    return [result for result in results if result.found != result.expected]


@pytest.mark.parametrize("name", ["urls", "sitemaps", "scholarly"])
def test_every_reference_case(reference, name):
    assert misses(getattr(conformance, name), reference / name) == []


@pytest.mark.parametrize("name", ["robots-google", "robots-crawler-commons"])
def test_robots_is_no_worse_than_protego(reference, name):
    assert len(misses(conformance.robots, reference / name)) <= len(
        misses(conformance.protego, reference / name)
    )
