from contextlib import closing
from sqlite3 import connect

import pytest

from hotspider.pages.index import SearchIndex
from hotspider.pages.terms import query_for, terms_of
from hotspider.storage.pages import Pages
from hotspider.storage.repairs import Repairs
from hotspider.text.keywords import KeywordPattern
from tests.text.keyword_cases import FOUND

SITE = "kind: site\nstart_urls: http://site.example/\n"
FILLER = "Nothing of note is said in this line.\n" * 30
FORMS = [
    *(
        ("virus", "viruses"),
        ("use", "using"),
        ("try", "tried"),
        ("company", "companies"),
        ("embed", "embedded"),
    ),
    *(
        ("runnin*", "running"),
        ("generat*", "generator"),
        ("20*", "2000"),
        ("茶", "绿茶"),
        ("井茶", "龍井茶葉"),
    ),
]


@pytest.fixture
def found(cli):
    def paths(*words):
        return [page["url"].removeprefix("http://site.example") for page in cli("search", *words, "--json")]

    return paths


def test_the_index_has_whatever_the_keyword_rule_finds():
    with closing(connect(":memory:")) as db:
        db.execute("create virtual table terms using fts5(text, tokenize = ascii)")
        for word, text in FOUND + FORMS:
            assert KeywordPattern(word).is_in(text)
            number = db.execute("insert into terms values (?)", [terms_of(text)]).lastrowid
            if query := " AND ".join(query_for(KeywordPattern(word))):
                assert (number,) in db.execute("select rowid from terms(?)", [query]), (word, text)


def test_the_page_about_a_word_comes_first_in_either_language(put, found, cli):
    put("/howto", f"{FILLER}A socket is one end of a connection, and sockets come in pairs.", "Socket HOWTO")
    put("/tea", "西湖龙井是绿茶。龙井的叶子扁平。", "龙井茶")
    put("/often", f"socket socket socket 龙井 龙井\n{FILLER}")
    put("/once", f"{FILLER}A socket. 他们喝龙井。")
    put("/near", "A socketeer. 龙，井")
    assert found("socket") == ["/howto", "/often", "/once"]
    assert found("龍井") == ["/tea", "/often", "/once"]
    assert found("socket", "pair") == found('"one end"') == ["/howto"]
    assert found('"end one"') == found('NEAR("x', "OR") == []
    assert cli("search", "socket", "--json")[0]["excerpt"].startswith("…A socket is one end")


def test_the_index_follows_changes_repairs_and_a_new_database(put, found, db, project):
    page = put("/a", "kettle")
    assert found("kettle") == ["/a"]
    put("/a", "teapot")
    assert (found("kettle"), found("teapot")) == ([], ["/a"])
    db.run(Repairs(db.store).mend_page(db.run(Pages(db.store).get(page)), {"text": "samovar"}))
    assert found("samovar") == ["/a"]
    stored = project.db.pages.find_one()
    project.db.pages.drop()
    project.db.pages.insert_one(
        stored
        | {
            "text": "gaiwan",
            "stored_at": stored["stored_at"].replace(2001),
            "rewritten_at": stored["stored_at"].replace(2001),
        }
    )
    assert found("gaiwan") == ["/a"]


def test_any_source_can_be_chosen_and_symbols_are_found(put, found, cli):
    put("/a", "kettle 🔥")
    put("/b", "kettle", source="news")
    assert (found("kettle", "--source", "news"), found("🔥")) == (["/b"], ["/a"])
    assert "Did you mean `news`" in cli("search", "kettle", "-s", "new", status=2).err


def test_pages_that_a_new_deny_excludes_leave_searches_and_exports(put, found, cli, project, server):
    for path in ("/", "/kept", "/%E6%96%B0%E9%97%BB/1"):
        put(path, "kettle")
    project.write("site", SITE + "deny: [新闻, 'example/$']")
    assert sorted(found("kettle")) == ["/", "/kept"]
    assert len(cli("export", "--pages", "--json")) == len(server.get("/api/v1/pages").json()["items"]) == 2


def test_the_api_gives_each_result_once_and_answers_without_an_index(put, server, db):
    for number in range(7):
        put(f"/{number}", "kettle " * (number + 1) + FILLER)
    urls, following = [], "/api/v1/pages?q=kettle&limit=3"
    while following:
        answer = server.get(following).json()
        urls, following = urls + [page["url"][-1] for page in answer["items"]], answer["next"]
    assert urls == list("6543210")
    SearchIndex(db.store).path.write_bytes(b"damaged" * 999)
    answer = server.get("/api/v1/pages", q="kettle")
    assert (len(answer.json()["items"]), answer.headers["Hotspider-Ranking"]) == (7, "by-time")
