import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.config.writing import changed, config_text, with_key
from hotspider.config.yaml_text import load_yaml

TEXTS = st.text(min_size=1) | st.sampled_from(
    ["#hot li", "a: b", "@", "[1]", "null", "a #b", "甲，乙", "“q”"]
)


@given(TEXTS)
def test_any_text_is_read_back_as_written(text):
    keys = {"title": text, "rows": {"json": text}, "fields": {"title": text}, "drop": [text]}
    assert load_yaml(config_text(keys))[0] == keys


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("fields:\n    title: h2  # why\n", "fields:\n    title: '#a'  # why\n"),
        ("fields: {title: h2, url: a}\n", "fields: {title: '#a', url: a}\n"),
        ("fields: {url: a}\n", "fields: {url: a, title: '#a'}\n"),
        ("fields:\n  url: a  # why\n# next\nx: 1", "fields:\n  url: a  # why\n  title: '#a'\n# next\nx: 1"),
        ("fields:\n  title:\n    - h2\n    - css: h3\n\n# next\n", "fields:\n  title: '#a'\n\n# next\n"),
        ("fields:\n  title: >\n    h2\n\nx: 1\n", "fields:\n  title: '#a'\n\nx: 1\n"),
        ("title: 热搜 🔥\nextends: a", "title: 热搜 🔥\nextends: a\nfields: {title: '#a'}"),
    ],
)
def test_setting_a_key_leaves_the_rest_alone(before, after):
    assert with_key(before, ("fields", "title"), "#a") == after


def test_removing_a_key_keeps_the_comment_on_the_next():
    assert changed("a: 1\nembedded:\n  regex: x\n# why\nb: 2\n", ("embedded",), None) == "a: 1\n# why\nb: 2\n"
