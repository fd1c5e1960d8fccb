"""Search finds in MongoDB just what a watch finds in Python."""

from hotspider.config.watches import Match
from hotspider.trends.history import search
from hotspider.watches.matching import Matcher
from tests.text.keyword_cases import FOUND, NOT_FOUND
from tests.trends.samples import snapshot


def test_search_and_watches_agree(db):
    titles = {text for _, text in FOUND + NOT_FOUND}
    db.add(snapshot("s", 0, *titles))
    for word in (word for word, _ in FOUND + NOT_FOUND if " " not in word and word != "\u200b"):
        matcher = Matcher(Match(any=[word]))
        expected = {title for title in titles if matcher.matches({"title": title})}
        assert {one.title for one in db.call(search, word)} == expected, word


def test_pages_of_results_pass_over_near_misses(db):
    db.add(snapshot("s", 0, *(f"{word} {number}" for number in range(9) for word in ("said", "air", "AI"))))
    pages = [db.call(search, "ai", offset=offset, limit=2) for offset in range(0, 12, 2)]
    assert sorted(one.title for page in pages for one in page) == [f"AI {number}" for number in range(9)]
