"""What each bundled source rests on. docs/reference/bundled.md shows it."""

from pathlib import PurePath

# The real responses in the reference data that each list is checked against.
CAPTURES = {
    "arxiv": "arxiv_api/2026-07-14.xml",
    "baidu": "baidu_api/2026-03-15.json",
    "bbc": "bbc/2026-04-25.xml",
    "douyin": "douyin/2026-08-22.json",
    "github": "github_trending/2026-06-24.html",
    "guardian": "guardian/2018-01-31.xml",
    "hackernews": "hackernews_html/2020-07-15.html",
    "hackernews_show": "hackernews_algolia/2026-07-14.json",
    "huggingface": "huggingface_spaces/2026-07-14.json",
    "huggingface_papers": "huggingface_papers/2026-07-14.json",
    "lobsters": "lobsters/2023-11-02.json",
    "nytimes": "nytimes/2023-11-24.xml",
    "producthunt": "producthunt/2026-07-14.xml",
    "reddit": "reddit_atom/2026-07-14.xml",
    "reddit_json": "reddit_json/2017-09-14.json",
    "v2ex": "v2ex/2026-08-22.json",
    "weibo_html": "weibo_html/2021-09-20.html",
    "weibo_mobile": "weibo_mobile/2025-04-01.json",
    "zhihu": "zhihu_hot/2025-05-01.json",
    "zhihu_searches": "zhihu_topsearch/2025-05-01.html",
}

# Files whose address jjasghar/rss_feed reads, and whose headlines of December 2025 are in its archive.
ARCHIVED = """
    abc_news boingboing github_blog gizmodo infoq itsfoss kotaku lifehacker nbc_news omgubuntu phoronix
    pragmatic_engineer sky_news slashdot stackoverflow_blog techcrunch theverge wired
"""
# Files whose address and fields were found in two or more projects, of which neither copies the other.
DESCRIBED_TWICE = """
    bbc_business bbc_chinese bbc_world bloomberg cankaoxiaoxi cna cnbc dongqiudi dzone federal_reserve
    france24 ft geekpark google_news guardian_world guokr hatena hellogithub hkfp huxiu ifanr krebs ltn
    marketwatch nasa nature new_scientist nhk nodeseek nowcoder pts qbitai rfi_chinese rthk schneier
    science_news sciencedaily scmp steam technews tmtpost twreporter weread yahoo_japan zhihu_daily
"""


def basis(name, file_name):
    if name in CAPTURES:
        return f"capture, {PurePath(CAPTURES[name]).stem}"
    if file_name in ARCHIVED.split():
        return "archive"
    return "two descriptions" if file_name in DESCRIBED_TWICE.split() else "description"
