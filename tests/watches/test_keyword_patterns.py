import pytest
import regex

from hotspider.keyword_patterns import like_regex, whole_word, word_start, word_stem

TEXTS = ["ai芯片", "he said", "air", "a robot", "robots", "19960"]


@pytest.mark.parametrize(
    ("rule", "word", "found"),
    [
        (whole_word, "ＡＩ", ["ai芯片"]),
        (whole_word, "robot", ["a robot"]),
        (whole_word, "996", []),
        (word_start, "ai", ["ai芯片"]),
        (word_start, "robot", ["a robot", "robots"]),
        (word_start, "996", ["19960"]),
        (word_stem, "robots", ["a robot", "robots"]),
        (like_regex, "%AI%", ["ai芯片", "he said", "air"]),
        (like_regex, "robot", []),
    ],
)
def test_where_each_rule_finds_a_word(rule, word, found):
    assert [text for text in TEXTS if regex.search(rule(word), text)] == found
