"""Two workers can store the same page, when one of them was frozen past its lease."""

from datetime import timedelta

import pytest

from hotspider.items import Page, utc_now
from hotspider.storage.page_changes import Judgement, Passage
from hotspider.storage.pages import PageContent, Pages

BEGAN = utc_now() - timedelta(hours=1)


@pytest.fixture
def visit(db):
    """Stores what was read at `minute`, and gives the diffs. `news` is what is new after `since`."""

    def save(minute, text, news=None, since=0, **extra):
        at = BEGAN + timedelta(minutes=minute)
        page = Page(
            source="site", url="http://a.example/", title="", text=text, depth=0, fetched_at=at, extra=extra
        )
        content = PageContent.without_visit(page, "id", "a.example")
        if news is not None:
            passage = Passage(old="", new=news, marks=[], is_pushed_off=False)
            content.judgement = Judgement(
                diff=f"+{news}", passages=[passage], since=BEGAN + timedelta(minutes=since)
            )
        db.run(Pages(db.store).save([content], 10))
        return [change["diff"] for change in db.run(Pages(db.store).get("id")).get("changes", [])]

    save(0, "Open 10:00")
    return save


@pytest.mark.parametrize("clock", ["10:01", "10:02"])
def test_a_change_that_two_workers_found_is_recorded_once(visit, clock):
    visit(1, "Closed 10:01", "Closed")
    assert visit(2, f"Closed {clock}", "Closed") == ["+Closed"]


def test_a_repeated_write_records_nothing_twice(visit):
    visit(1, "Closed 10:01", "Closed")
    assert visit(1, "Closed 10:01", "Closed") == ["+Closed"]


def test_what_only_the_second_worker_found_is_recorded(visit):
    visit(1, "Closed", "Closed")
    assert visit(2, "Moved", "Moved") == ["+Closed", "+Moved"]


def test_a_price_that_only_the_second_worker_found_is_recorded(visit):
    visit(1, "Open 40", "", price=40)
    assert len(visit(2, "Open 30", "", price=30)) == 2


def test_the_same_line_can_be_added_at_two_visits(visit):
    visit(1, "Open\nSold", "Sold")
    assert visit(2, "Open\nSold\nSold", "Sold", since=1) == ["+Sold", "+Sold"]
