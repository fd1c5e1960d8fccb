import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.text.summaries import as_summary, shortened

TITLE = "Harbour bridge closes - The Post"
TOLD = "Engineers found a crack in its deck."


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (f" {TOLD}\n", TOLD),
        (f"{TOLD} Continue reading...", TOLD),
        (f"{TOLD} The post Harbour bridge closes appeared first on The Post.", TOLD),
        ("submitted by /u/somebody [link] [comments]", None),
        ("Comments", None),
        ("Harbour bridge closes The Post Bridge is shut The Times", None),
        (TITLE, None),
        ({"text": TOLD}, None),
    ],
)
def test_a_summary_says_more_than_the_title(value, expected):
    assert as_summary(value, TITLE) == expected


def test_a_summary_is_cut_at_a_sentence_or_a_word():
    assert shortened(f"{TOLD} It will stay shut for a month.", 50) == TOLD
    assert (
        shortened("The mayor of the city, Dr. Ames, ordered it shut.", 37)
        == "The mayor of the city, Dr. Ames…"
    )
    assert shortened("大桥今天封闭。工程师发现了裂缝。", 30) == "大桥今天封闭。"


@given(st.text(), st.integers(1, 60))
def test_a_summary_keeps_within_its_size(text, size):
    assert len(shortened(text, size).removesuffix("…").encode()) <= size
