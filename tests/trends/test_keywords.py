import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.trends import keywords
from hotspider.trends.history import search
from hotspider.trends.keywords import bursts, hot_keywords
from hotspider.trends.phrases import Title
from hotspider.trends.retention import forget_source
from hotspider.trends.scope import Period, day_of
from tests.trends.samples import ALONE, BRIDGE, PANDA, at, reworded, snapshot


def found_in(*subjects):
    """Each subject is a list of titles, which are each a story."""
    titles = [Title(text, text, own[0]) for own in subjects for text in own]
    return [one.keyword for one in bursts(titles, [], 10)]


def test_keywords_burst_against_their_own_past(db):
    past = [f"天气预报：第{n}场雨" for n in range(20)]
    today = [f"天气预报：第{n}场雪" for n in "一二三四五六"] + BRIDGE + ALONE
    db.add(snapshot("s", -48, *past), snapshot("s", 0, *today))
    [one] = db.call(hot_keywords, Period(at(0), at(1)))
    assert "青川大桥" in one.keyword


@pytest.mark.parametrize("most", [10_000, 1])
def test_a_keyword_counts_exactly_what_a_search_for_it_finds(db, monkeypatch, most):
    monkeypatch.setattr(keywords, "MAX_TITLES", 10)
    monkeypatch.setattr(keywords, "_STORIES_PER_READ", min(most * 11, 1000))
    older, dropped = "Why we left QuillGPT behind", "What QuillGPT got wrong today"
    today = ["Judges rule on GPT essays", "Teachers now grade with GPT", "A small GPT runs on phones"]
    db.add(snapshot("a", -5, older), snapshot("a", 0, *today, older), snapshot("b", 0, dropped))
    db.add(
        reworded("b", 1, dropped, "A correction"),
        snapshot("c", 0, *"甲乙丙丁戊己庚辛壬癸"),
        snapshot("d", 9, today[0]),
    )
    period = Period(at(0), at(2))
    [one] = db.call(hot_keywords, period)
    assert (one.keyword, one.count, one.new) == ("GPT", 5, 4)
    assert len(db.call(search, "GPT", period)) == 5


def test_a_past_day_is_worked_out_once_and_again_when_its_history_changes(db, monkeypatch):
    db.add(snapshot("a", 1, *BRIDGE), snapshot("a", 100, *ALONE))
    day = day_of(at(1), db.store.options.zone)
    [first] = db.call(hot_keywords, day)
    db.add(snapshot("a", 101, *PANDA))
    with monkeypatch.context() as patch:
        patch.delattr(keywords, "bursts")
        assert db.call(hot_keywords, day) == [first]
    db.add(snapshot("b", 1, BRIDGE[0]))
    assert [one.count for one in db.call(hot_keywords, day)] == [first.count + 1]
    assert [one.count for one in db.call(hot_keywords, day, sources=["a"])] == [first.count]
    db.call(forget_source, "a")
    assert db.dump("days") == db.call(hot_keywords, day) == []


def test_a_keyword_is_a_whole_name_as_it_is_written():
    titles = ["The Blue Comets win the cup", "Fans cheer for the Blue Comets", "Who are the Blue Comets?"]
    assert found_in(titles) == ["Blue Comets"]


def test_a_coinage_is_kept_whole():
    assert found_in(["什么是躺赢线", "年轻人热议躺赢线现象", "躺赢线为何刷屏", "专家拆解躺赢线的由来"]) == [
        "躺赢线"
    ]


@pytest.mark.parametrize(
    "titles",
    [
        ["车企回应降价", "歌手回应假唱", "学校回应停课"],
        ["婚礼场面感人", "球场场面失控", "救援场面惊险"],
        ["2025年中国汽车出口", "2026年中国经济展望", "十年中国电影回顾"],
        ["Ferry line released its fares", "Suspect released on bail", "New compiler released today"],
        ["歼20S性能有多强", "樊振东在德甲统治力有多强", "新款芯片有多强"],
        [
            "Shops stay shut on Friday night",
            "Heavy rain due on Friday morning",
            "Ferry stops on Friday for repairs",
        ],
        ["Rain is due - Daily Quill", "Fares go up - Daily Quill", "Mayor quits - Daily Quill"],
        ["Show HN: a tiny parser", "Show HN: my first game", "Show HN: maps for cats"],
    ],
)
def test_everyday_words_and_fragments_are_no_keywords(titles):
    assert found_in(*([title] for title in titles)) == []


@given(st.lists(st.text(st.characters() | st.sampled_from("雾港回应 A:《》"), max_size=20), max_size=3))
def test_any_title_can_be_cut(texts):
    titles = [Title(text, text, text) for text in texts]
    assert all(one.count >= 3 for one in bursts(titles * 3, texts, 5))


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (
            [
                "Heavy snow falls on New Harbin tonight",
                "Trains stop in New Harbin after storm",
                "Schools across New Harbin stay closed",
            ],
            ["New Harbin"],
        ),
        (
            [
                "燕云九重山下架新皮肤",
                "燕云九重山致歉",
                "燕云九重山公布补偿",
                "燕云九重山周年庆",
                "燕云玩家不满",
                "燕云服装被骂",
            ],
            ["燕云九重山"],
        ),
        (["Quill fines app stores", "Why app stores lose money", "One app store wins"], ["app store"]),
    ],
)
def test_a_keyword_is_the_form_that_a_person_would_search_for(titles, expected):
    assert [one.keyword for one in bursts([Title(text, "a", "a") for text in titles], [], 10)] == expected


def test_a_name_is_told_from_the_verb_after_it():
    titles = ["史卫忠任最高检副检察长", "专职委员史卫忠任副检察长", "史卫忠任新职"]
    assert "史卫忠任" not in found_in(titles)


def test_a_given_name_without_its_surname_is_no_keyword():
    assert "卫东" not in found_in(["何卫东获得围棋冠军"] * 3)
