import pytest

from hotspider.config.catalogue import parse_source
from hotspider.discovery.confirming import Doubt
from hotspider.items import utc_now
from hotspider.parsing.rows import extract
from tests.discovery.drafting import RIVALS, drafts_of
from tests.discovery.pieces import PEOPLE, TITLES
from tests.discovery.shapes import SHAPES


def titles_of(draft):
    return [entry.title for entry in draft.entries]


def test_a_clear_list_is_sure():
    drafts = drafts_of(SHAPES["cards"][0])
    assert (drafts.is_sure, titles_of(drafts.best)) == (True, TITLES)


def test_of_two_likely_lists_both_are_offered_as_configs_that_work():
    drafts = drafts_of(RIVALS)
    assert drafts.doubts == (Doubt.RIVAL,)
    assert TITLES in (titles_of(drafts.best), titles_of(drafts.runners_up[0]))
    for draft in (drafts.best, *drafts.runners_up):
        read = extract(parse_source(draft.text, "board"), drafts.reply, utc_now())
        assert titles_of(read) == titles_of(draft)


def test_an_example_settles_the_doubt():
    drafts = drafts_of(RIVALS, TITLES[4])
    assert (drafts.is_sure, titles_of(drafts.best)) == (True, TITLES)


@pytest.mark.parametrize("shape", ["cards", "table without classes", "json", "xml"])
def test_a_column_is_named_by_its_text_in_any_row(shape):
    drafts = drafts_of(SHAPES[shape][0], writer=PEOPLE[7])
    assert [entry.extra["writer"] for entry in drafts.best.entries] == PEOPLE


def test_a_column_that_is_nowhere_is_a_doubt():
    assert drafts_of(SHAPES["cards"][0], writer="Nobody").doubts == (Doubt.COLUMN,)
