import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.watches import Match
from hotspider.errors import UsageError
from hotspider.watches import matching
from hotspider.watches.matching import Matcher


@pytest.mark.parametrize(
    ("match", "title", "expected"),
    [
        ("AI", "He said no", False),
        ("AI", "国产AI芯片", True),
        ("AI", "新的ＡＩ模型", True),
        ("ＡＩ", "Is ai over?", True),
        ("caf", "Le café", False),
        ("iPhone", "iPhone17 发布", True),
        ("996", "涨到19960点", False),
        ("996", "996工作制", True),
        ("C++", "Why C++26 matters", True),
        ("San Antonio", "SAN\u3000ANTONIO wins", True),
        ("马刺", "馬刺大勝", True),
        ("馬刺", "马刺大胜", True),
        ({"any": ["马刺", "Spurs"], "all": ["录像"], "none": ["预告"]}, "Spurs 全场录像", True),
        ({"any": ["马刺", "Spurs"], "all": ["录像"], "none": ["预告"]}, "马刺 录像 預告", False),
        ({"any": ["马刺", "Spurs"], "all": ["录像"]}, "马刺 集锦", False),
        ({"none": "广告"}, "任何新闻", True),
        ({"regex": r"gpt-\d"}, "ＧＰＴ－５ 发布", True),
        ({"regex": r"馬刺\D+錄像"}, "马刺全场录像", True),
        ({"regex": r"^（[一-龥]+）"}, "（独家）消息", True),
        ({"regex": r"（独家）"}, "独家消息", False),
        ({"any": "US", "case": True}, "Tell us more", False),
        ({"any": "US", "case": True}, "ＵＳ tariffs", True),
        ({"regex": r"(?-i:\bUS\b)"}, "The US and us", True),
        ({"regex": r"(?-i:\bUS\b)"}, "Tell us more", False),
        ({"regex": r"\bUS\b", "case": True}, "Tell us more", False),
        ({"regex": "McDonald's|Pokemon"}, "Poké\u200bmon Go", True),
        ({"regex": "caf[éè]"}, "CAFÉ", True),
        ({"any": "Disney", "none": "cart"}, "Disney cartoons", True),
        ({"any": "prices", "none": "metal"}, "Prices of metals", False),
        ({"any": "Disney", "none": "Pokemon"}, "Disney buys Pokémon", False),
        ({"regex": r"\d级", "any": "地震"}, "8级大风", False),
    ],
)
def test_titles(match, title, expected):
    assert Matcher(Match.model_validate(match)).matches({"title": title, "rank": 1}) is expected


def test_rank_threshold_includes_its_rank_and_no_page():
    matcher = Matcher(Match(max_rank=3))
    assert [matcher.matches({"title": "x", **rank}) for rank in ({"rank": 3}, {"rank": 4}, {})] == [
        True,
        False,
        False,
    ]


def test_other_fields_are_searched_only_when_named():
    row = {"title": "全场录像", "extra": {"team": "马刺"}}
    assert not Matcher(Match(any=["马刺"])).matches(row)
    assert Matcher(Match(any=["马刺"], fields=["team"])).matches(row)


def test_excerpt_is_the_sentence_as_written():
    assert Matcher(Match(any=["马刺"])).excerpt("湖人输了。馬刺贏了。完") == "馬刺贏了。"


def test_a_slow_regex_is_stopped_and_reported_once(monkeypatch, caplog):
    monkeypatch.setattr(matching, "REGEX_SECONDS", 0.05)
    matcher = Matcher(Match.model_validate({"regex": "^(a|aa)+$"}))
    assert not any(matcher.matches({"title": "a" * 80 + "!"}) for _ in range(3))
    assert caplog.text.count("Simplify it") == 1


def test_keywords_and_times_are_not_retyped_by_yaml():
    watch = parse_source("kind: watch\nmatch: [996, no, 3.10, 007]\ndigest: [08:00, 20:30]", "w")
    assert watch.match.any == ["996", "no", "3.10", "007"]
    assert [str(at) for at in watch.digest.at] == ["08:00:00", "20:30:00"]


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("match: 马刺，湖人", "in brackets"),
        ("match: {any: ['']}", "empty"),
        ("digest: 25:00", "time of day"),
        ("notify: fan@example.org", "Apprise URL"),
        ("run: mpv --fullscreen", "no shell"),
        ("run: ['{{ title }}']", "cannot be a template"),
        ("run: [mpv, '{{ flie }}']", "Did you mean `file`"),
        ("download: {to: x, links: 'a['}", "CSS selector"),
    ],
)
def test_mistakes_are_explained_with_their_line(line, hint):
    with pytest.raises(UsageError, match=f"w.yaml:2: .*{hint}"):
        parse_source(f"kind: watch\n{line}", "w")
