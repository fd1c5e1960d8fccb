import pytest

from hotspider.parsing.robots import MAX_ROBOTS_SIZE, RobotsRules

SITE = "https://example.org"
RULES = "User-agent: *\nDisallow: /private\nCrawl-delay: 2.5\n"


def read(body):
    return RobotsRules(body if isinstance(body, bytes) else body.encode(), f"{SITE}/robots.txt")


@pytest.mark.parametrize(
    "body",
    [
        RULES.encode("utf-8-sig"),
        RULES.encode("utf-16"),
        b"\xef\xbb" + RULES.encode(),
        RULES.replace("\n", "\r\n"),
        RULES.replace("\n", "\r"),
        RULES.upper().replace("PRIVATE", "private"),
        RULES.replace(": ", "：").encode(),
        RULES.replace(" ", "\xa0").encode(),
        ("# 禁止抓取\n" + RULES.replace("\n", " # 说明\n")).encode("gbk"),
    ],
)
def test_the_rules_apply_however_the_file_was_saved(body):
    rules = read(body)
    assert (rules.allows(f"{SITE}/private/a"), rules.allows(f"{SITE}/open"), rules.crawl_delay) == (
        False,
        True,
        2.5,
    )


@pytest.mark.parametrize(
    ("name", "is_us"),
    [
        ("hotspider", True),
        ("HotSpider/1.0", True),
        ("a, hotspider", True),
        ("hot", False),
        ("hotspider-x", False),
    ],
)
def test_groups_are_chosen_by_the_whole_product_token(name, is_us):
    assert read(f"User-agent: {name}\nDisallow: /").allows(f"{SITE}/a") != is_us


def test_our_groups_are_merged_and_replace_the_general_one():
    rules = read(f"User-agent: hotspider\nDisallow: /a\n{RULES}User-agent: hotspider\nDisallow: /b")
    assert [rules.allows(f"{SITE}/{path}") for path in ("a", "b", "private")] == [False, False, True]


def test_an_unknown_line_does_not_end_a_group():
    assert not read("User-agent: hotspider\nColour: red\nUser-agent: other\nDisallow: /").allows(f"{SITE}/a")


def test_a_crawl_delay_does_not_end_a_group_and_is_not_shared():
    assert not read("User-agent: hotspider\nCrawl-delay: 9\nUser-agent: other\nDisallow: /").allows(
        f"{SITE}/a"
    )
    assert read("User-agent: other\nCrawl-delay: 9\nUser-agent: hotspider\nDisallow: /").crawl_delay == 0


def test_the_longest_rule_wins():
    rules = read("User-agent: *\nDisallow: /\nAllow: /docs/\nDisallow: /*.pdf$\nDisallow: /docs/*?print")
    paths = ("a", "docs/a", "docs/a.pdf", "docs/a?print=1", "robots.txt")
    assert [rules.allows(f"{SITE}/{path}") for path in paths] == [False, True, False, False, True]


def test_paths_are_compared_by_their_bytes():
    rules = read(b"User-agent: *\nDisallow: /" + "秘密".encode("gbk") + "\nDisallow: /私".encode())
    assert not rules.allows(f"{SITE}/%c3%d8%c3%dc")
    assert not rules.allows(f"{SITE}/%E7%A7%81")
    assert rules.allows(f"{SITE}/%B9%AB%BF%AA")


@pytest.mark.parametrize(
    ("value", "delay"), [("nan", 0), ("-3", 0), ("soon", 0), ("1e9", 1e9), ("0.25", 0.25)]
)
def test_crawl_delay(value, delay):
    assert read(f"User-agent: *\nCrawl-delay: {value}").crawl_delay == delay


def test_sitemaps_are_absolute_and_listed_once():
    rules = read(f"Sitemap: /s.xml.gz\nsitemap: {SITE}/s.xml.gz\nSitemap: file:///etc/passwd")
    assert rules.sitemaps == [f"{SITE}/s.xml.gz"]


def test_only_whole_lines_within_the_size_limit_count():
    start = f"{RULES}#".ljust(MAX_ROBOTS_SIZE - len("\nDisallow: /"), "x")
    rules = read(f"{start}\nDisallow: /late\n")
    assert (rules.allows(f"{SITE}/private"), rules.allows(f"{SITE}/late")) == (False, True)
