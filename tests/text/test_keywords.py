import pytest
import regex

from hotspider.text.keywords import KeywordPattern, KeywordSet, has_all, like_regex, search_words, word_stem
from hotspider.text.spelling import fold
from tests.text.keyword_cases import FOUND, NOT_FOUND


@pytest.mark.parametrize(("word", "text"), FOUND + NOT_FOUND)
def test_the_rule(word, text):
    keyword, expected = KeywordPattern(word), (word, text) in FOUND
    assert keyword.is_in(text) is expected
    assert (
        keyword in KeywordSet(KeywordPattern(one) for one, _ in FOUND + NOT_FOUND).found_in(text)
    ) is expected
    assert not expected or (regex.search(keyword.sieve, text) and regex.search(keyword.sieve, fold(text)))


@pytest.mark.parametrize(
    ("word", "text", "forms"),
    [
        ("launch", "Launched, and launches", {"Launched", "launches"}),
        ("Meta*", "Meta's metal", {"Meta", "metal"}),
        ("GPT", "ChatGPT降价", {"ChatGPT"}),
        ("小米", "小米粥养胃，小米发布手机", {"小米", "小米粥"}),
    ],
)
def test_the_forms_that_a_keyword_is_found_in(word, text, forms):
    assert KeywordPattern(word).forms_in(text) == forms


def test_a_keyword_is_placed_in_the_text_as_written():
    text = "Straße™: intelligence on Intel"
    assert [text[start:end] for start, end in KeywordPattern("intel").spans_in(text)] == ["Intel"]


def test_a_search_needs_each_word_and_keeps_a_quoted_phrase_together():
    words = search_words("trade “San Antonio”")
    assert has_all(words, "San Antonio trades")
    assert not has_all(words, "Antonio leaves San Diego in a trade")


@pytest.mark.parametrize(
    ("rule", "word", "found"),
    [
        (word_stem, "robots", ["a robot", "robots"]),
        (like_regex, "%AI%", ["ai芯片", "he said", "air"]),
        (like_regex, "robot", []),
    ],
)
def test_the_rules_of_focus_and_like(rule, word, found):
    texts = ["ai芯片", "he said", "air", "a robot", "robots"]
    assert [text for text in texts if regex.search(rule(word), text)] == found
