import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.query import QueryError
from hotspider.query.errors import LimitError
from hotspider.query.limits import MAX_LENGTH, MAX_NESTING
from hotspider.query.parser import is_unfinished
from hotspider.query.syntax import Cut, Describe, ShowTables
from tests.query.rows import parsed, select


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (
            "SELECT a FROM t WHERE b LIKE 'x' | SORT(FIELD='a');",
            "select a from t where b like 'x' order by a",
        ),
        ("\ufeffselect *\r\n\tfrom t -- all of it\r\n", "select * from t"),
        ("select\u00a0*\u3000from t", "select * from t"),
        ("env 'store://x'; use 'http://x/y.xml' as y; select * from t", "select * from t"),
        ("select * from t offset 2 limit 3", "select * from t limit 3 offset 2"),
        ("select * from t | tail(2) | reverse", "select * from t | tail(count='2') | reverse()"),
        ("select * from t | sort(descending='true', field='a')", "select * from t order by a desc"),
        ("select dc:creator from t where a <> 1", "select creator from t where not a = 1"),
        ("select `a` from `t`(0)", "select a from t"),
    ],
)
def test_spellings_of_one_statement(typed, clean):
    assert parsed(typed) == parsed(clean)


def test_show_desc_and_table_names():
    assert parsed("SHOW TABLES") == ShowTables()
    assert parsed("desc flickr.photos.search") == parsed("describe flickr.photos.search")
    assert [parsed(f"desc {name}") for name in ("36kr", "百度.电影", "a-b")] == [
        Describe("36kr"),
        Describe("百度.电影"),
        Describe("a-b"),
    ]
    assert parsed("select * from t(5, 10)").window == Cut(5, 10)


def test_names_may_look_like_keywords():
    names = ["desc", "count", "order", "limit", "notes", "index", "distinction", "from_x", "标题", "post-id"]
    statement = parsed(
        f"select {', '.join(names)} from t where notes is null and order = 1 order by desc desc"
    )
    assert [str(column.field) for column in statement.columns] == names


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("select * FROdfM t", "Query syntax error(s) [line 1:9 missing FROM at 'FROdfM']"),
        ("select *\nfrom", "[line 2:4 missing a table at '<EOF>']"),
        ("undefined", "[line 1:0 expecting DESC, DESCRIBE, ENV, SELECT, SHOW or USE got 'undefined']"),
        ("select * from t where a = 'b", "[line 1:26 this quote is never closed]"),
        ("select * from t where a = “b”", "typographic or full-width"),
        ("select * from t where a = b", "a quoted string"),
        ("select * from t where a = @nme", "No value was given for the variable @nme. Did you mean name?"),
        ("select * from t | srot(field='a')", "Cannot find function srot. Did you mean sort?"),
        ("select * from t | sort(by='a')", "Expected sort(field=..., descending=...)"),
        ("select * from t | reverse(1)", "Expected reverse()"),
        ("select * from t limit -1", "Expected a count of rows"),
        ("select * from t limit 1 limit 2", "LIMIT is given twice"),
        ("select * from t where a in (select * from u)", "exactly one field"),
        ("select sum(*) from t", "Only count"),
        ("select a, count(*) from t", "a must be in GROUP BY"),
        ("select a from t where count(*) > 1", "HAVING"),
        ("select a as x, b as x from t", "Two fields are called x"),
        ("delete from t", "expecting DESC"),
    ],
)
def test_a_mistake_is_named_and_placed(statement, message):
    with pytest.raises(QueryError) as raised:
        select(statement, [], name="x")
    assert message in str(raised.value)
    assert raised.value.at is not None


def test_the_caret_allows_for_wide_characters():
    statement = "select *\nfrom 百度 wher a"
    with pytest.raises(QueryError) as raised:
        parsed(statement)
    assert raised.value.pointer(statement) == "from 百度 wher a\n          ^"


def test_unfinished_statements():
    assert is_unfinished("select * from t where ")
    assert not is_unfinished("select * from t")
    assert not is_unfinished("select from t where")


def test_length_limit():
    assert parsed("show tables".ljust(MAX_LENGTH))
    with pytest.raises(LimitError, match="10,000"):
        parsed("show tables".ljust(MAX_LENGTH + 1))
    with pytest.raises(LimitError, match="@a is longer"):
        parsed("select * from t where a=@a", a="x" * (MAX_LENGTH + 1))


@pytest.mark.parametrize("opening", ["not (a=1 or ", "a in (select a from t where "])
def test_nesting_limit(opening):
    def nested(depth):
        return f"select a from t where {opening * depth} a=1 {')' * depth}"

    assert parsed(nested(MAX_NESTING))
    with pytest.raises(LimitError, match="nest"):
        parsed(nested(MAX_NESTING + 1))


def test_a_long_flat_condition_does_not_recurse():
    assert select("select a from t where " + "a=0 or " * 1400 + "a=1", [{"a": 1}]) == [{"a": 1}]


@given(st.text(), st.sampled_from("'\""))
def test_a_value_stays_a_value_quoted_or_as_a_variable(text, quote):
    assert parsed("select * from t where a=@a", a=text).where.values[0].text == text
    text = text.replace("\\", "")
    for escaped in (text.replace(quote, quote * 2), text.replace(quote, "\\" + quote)):
        assert parsed(f"select * from t where a={quote}{escaped}{quote}").where.values[0].text == text


WORDS = (
    "select * from t where and or not in is null like matches ( ) , | = < 'x' \" 1 -2.5 1e999 @a a a.b.0 ` "
    "limit offset order group by having count sum distinct as desc sort tail unique field ; '99999999999d'"
)


@given(st.sampled_from(["", "select ", "select a from t ", "select * from t where a "]), st.data())
def test_any_text_is_answered_or_refused_in_words(start, data):
    words = data.draw(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=8))
    statement = start + " ".join(words)
    try:
        assert isinstance(select(statement, [{"a": "1"}], a="x"), list)
    except QueryError as error:
        assert 0 <= error.at <= len(statement)


def test_a_long_path_is_refused_and_many_pipes_do_not_recurse():
    with pytest.raises(LimitError, match="limit of 100"):
        select(f"select {'a.' * 100}a from t", [{}])
    assert select("select a from t" + "|unique('a')|tail(1)" * 490, [{"a": 1}]) == [{"a": 1}]
