import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.parsing.json_text import read_literal

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=10,
)


@given(st.lists(VALUES, max_size=3), st.booleans(), st.sampled_from([None, 1]))
def test_json_reads_as_json(value, escaped, indent):
    assert read_literal(json.dumps(value, ensure_ascii=escaped, indent=indent) + "; it's ignored") == value


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("{a: 1, $b_: 2, 3: 'c', 名: [],}", {"a": 1, "$b_": 2, "3": "c", "名": []}),
        ("[!0, !1, void 0, undefined, NaN, 'undefined']", [True, False, None, None, None, "undefined"]),
        ("[0x1F, .5, 1., 1_000, -1e3, 010, 0b11, +1, 1.2.3]", [31, 0.5, 1, 1000, -1000, 8, 3, 1, "1.2.3"]),
        ("[1,,2]", [1, None, 2]),
        (r"""['\x41\u4e2d\u{1F600}\ud83d\ude00\'\/\n', `a"b`]""", ["A中😀😀'/\n", 'a"b']),
        ("{a: 1 /* } */, // it's\n b: '//x'}", {"a": 1, "b": "//x"}),
        ("{a: function(x) {return [x, '}']}, b: 2}", {"a": "function(x) {return [x, '}']}", "b": 2}),
        ("[new Date(1, 2), a ? b : c, 'x' + y]", ["new Date(1, 2)", "a ? b : c", "'x' + y"]),
        ("[/a,'[/]}/g, 4 / 2, 6 / 3]", ["/a,'[/]}/g", "4 / 2", "6 / 3"]),
    ],
)
def test_what_only_javascript_allows(source, value):
    assert read_literal(source) == value


@pytest.mark.parametrize(
    "source", ["{a: 1", "{a: [1}", "['a]", "{a, b}", "{ return 1; }", "[1)", "[/* 1]", ""]
)
def test_what_is_no_literal_is_refused(source):
    with pytest.raises(ValueError, match=r"cut short|expected"):
        read_literal(source)
