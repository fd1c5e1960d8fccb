"""A made-up row for each bundled file, in the shape that its site sends, and the entry that it must give."""

import json
from typing import NamedTuple


class Sample(NamedTuple):
    body: str | bytes
    url: str
    heat: int | None = None


def nest(path, rows):
    for key in reversed(path.split(".")):
        rows = [rows] if key == "0" else {key: rows}
    return json.dumps(rows)


def at(path, *rows):
    return nest(path, list(rows)) if path else json.dumps(rows)


def rss(extra="", link="https://a.test/1"):
    item = f"<item><title>T</title><link>{link}</link>{extra}</item>"
    return f'<rss xmlns:ht="https://trends.google.com/trending/rss"><channel>{item}</channel></rss>'


A = "https://a.test/1"
ATOM = (
    f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>\n T</title><link href="{A}"/></entry></feed>'
)
GITHUB = Sample(
    '<article class="Box-row"><h2><a href="/t/t"> T </a></h2><p>About</p><a href="/t/t/stargazers">9</a>'
    '<span class="d-inline-block float-sm-right">1,200 stars today</span></article>',
    "https://github.com/t/t",
    1200,
)
DOUYIN = Sample(
    at("data.word_list", {"word": "T", "sentence_id": "1", "hot_value": 7}), "https://www.douyin.com/hot/1", 7
)
WEIBO = "https://s.weibo.com/weibo?q=T"
FEED = Sample(rss(), A)
"""For each feed that has no sample of its own."""
BBC = Sample(rss(link=f"{A}?at_medium=RSS&amp;at_campaign=rss"), A)

# fmt: off
SAMPLES = {
    **dict.fromkeys(["reddit", "producthunt", "arxiv"], Sample(ATOM, A)),
    "52pojie": Sample(rss("<author>朱镕基</author>").encode("gbk"), A),
    **dict.fromkeys(["bbc", "bbc_chinese", "bbc_world", "bbc_business"], BBC),
    "hatena": Sample(
        '<rdf:RDF xmlns="http://purl.org/rss/1.0/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
        f' xmlns:hatena="http://www.hatena.ne.jp/info/xmlns#"><item rdf:about="{A}"><title>T</title>'
        f"<link>{A}</link><hatena:bookmarkcount>7</hatena:bookmarkcount></item></rdf:RDF>", A, 7),
    "google_trends": Sample(rss(
        f"<ht:approx_traffic>2,000+</ht:approx_traffic><ht:news_item><ht:news_item_url>{A}</ht:news_item_url>"
        "</ht:news_item>", link="https://trends.google.com/trending/rss"), A, 2000),
    "weibo": Sample(at("data.realtime", {"word": "ad", "is_ad": 1}, {"word": "T", "num": 7}), WEIBO, 7),
    "weibo_mobile": Sample(at(
        "data.cards.0.card_group", {"desc": "pinned"}, {"desc": "ad", "desc_extr": 1, "promotion": {"id": 1}},
        {"desc": "T", "desc_extr": "剧集 7"}), WEIBO, 7),
    "weibo_html": Sample(
        '<div id="pl_top_realtimehot"><table><tr><td class="td-02"><a href="/top">pinned</a>'
        '<tr><td class="td-02"><a href="javascript:void(0)">ad</a><span>1</span>'
        '<tr><td class="td-02"><a href="/weibo?q=T">T</a><span>7</span></table></div>', WEIBO, 7),
    "baidu": Sample(
        at("data.cards.0.content", {"word": "pinned", "isTop": True}, {"word": "T", "hotScore": "7"}),
        "https://www.baidu.com/s?wd=T", 7),
    "zhihu": Sample(at("data", {"target": {
        "title_area": {"text": "T"}, "link": {"url": A}, "metrics_area": {"text": "7 万热度"}}}), A, 70000),
    "zhihu_searches": Sample(
        '<script id="js-initialData">'
        + at("initialState.topsearch.data", {"queryDisplay": "T", "realQuery": "t q"}) + "</script>",
        "https://www.zhihu.com/search?q=t%20q"),
    "bilibili_searches": Sample(
        at("list", {"show_name": "T", "keyword": "k", "heat_score": 7}),
        "https://search.bilibili.com/all?keyword=k", 7),
    "bilibili": Sample(
        at("data.list", {"title": "T", "bvid": "BV1", "stat": {"view": 7}}),
        "https://www.bilibili.com/video/BV1", 7),
    "toutiao": Sample(
        at("data", {"Title": "T", "ClusterIdStr": "1", "HotValue": "7", "Url": A}),
        "https://www.toutiao.com/trending/1/", 7),
    "douyin": DOUYIN,
    "douyin_web": DOUYIN,
    "tieba": Sample(at("data.bang_topic.topic_list", {
        "topic_name": "T", "topic_url": f"{A}?a=1&amp;b=2", "discuss_num": 7}), f"{A}?a=1&b=2", 7),
    "thepaper": Sample(
        at("data.hotNews", {"name": "T", "contId": "1"}), "https://www.thepaper.cn/newsDetail_forward_1"),
    "36kr": Sample(
        at("data.hotRankList", {"itemId": 1, "templateMaterial": {"widgetTitle": "T", "statRead": 7}}),
        "https://www.36kr.com/p/1", 7),
    "36kr_popular": Sample(
        '<div class="article-item-info"><a class="article-item-title" href="/p/1">T</a></div>',
        "https://36kr.com/p/1"),
    "ithome": Sample(
        f'<div class="rank-box"><div class="placeholder"><a href="{A}"><p class="plc-title">T</p>'
        '<span class="review-num">7评</span></a></div></div>'
        '<div class="rank-box"><div class="placeholder"><p class="plc-title">weekly</p></div></div>', A, 7),
    "v2ex": Sample(at("", {"id": 1, "title": "T", "url": A, "replies": 7}), A, 7),
    "juejin": Sample(
        at("data", {"content": {"title": "T", "content_id": "1"}, "content_counter": {"hot_rank": 7}}),
        "https://juejin.cn/post/1", 7),
    "sspai": Sample(at("data", {"id": 1, "title": "T", "like_count": 7}), "https://sspai.com/post/1", 7),
    "douban_movies": Sample(at("items", {"id": "1", "title": "T"}), "https://movie.douban.com/subject/1"),
    "douban_groups": Sample(f'<div class="article"><div class="channel-item"><h3><a href="{A}">T</a>', A),
    "hupu": Sample(
        '<li class="bbs-sl-web-post-body"><a class="p-title" href="/1.html">T</a>',
        "https://bbs.hupu.com/1.html"),
    "wallstreetcn": Sample(at("data.day_items", {"id": 1, "title": "T", "uri": A, "pageviews": 7}), A, 7),
    "tencent": Sample(at(
        "idlist.0.newslist", {"title": "banner", "articletype": "560"},
        {"title": "pinned", "hotEvent": {"is_top": 1}},
        {"id": "1", "title": "T", "hotEvent": {"hotScore": 7}}), "https://new.qq.com/rain/a/1", 7),
    "netease": Sample(
        at("data.list", {"docid": "1", "title": "T", "ptime": "2026-01-01 08:00:00"}),
        "https://www.163.com/dy/article/1.html"),
    "sina": Sample(
        at("data.hotList", {"info": {"title": "T", "hotValue": "7万"}, "base": {"base": {"url": A}}}),
        A, 70000),
    "sina_clicks": Sample(f"var data = {at('data', {'title': 'T', 'url': A, 'top_num': '7,000'})};", A, 7000),
    "ifeng": Sample(f"<script>var allData = {at('hotNews1', {'title': 'T', 'url': A})};</script>", A),
    "csdn": Sample(at("data", {"articleTitle": "T", "articleDetailUrl": A, "hotRankScore": "7"}), A, 7),
    "xueqiu": Sample(
        at("data.items", {"name": "ad", "ad": 1}, {"name": "T", "code": "SH1"}), "https://xueqiu.com/s/SH1"),
    "jin10": Sample("var newest = " + at(
        "", {"id": "2", "channel": [5], "data": {"content": "An English copy"}},
        {"id": "1", "channel": [1, 2], "data": {"title": "", "content": "<b>【T】</b>More 【x】"}},
        ) + ";", "https://flash.jin10.com/detail/1"),
    "zhihu_daily": Sample(at("stories", {"id": 1, "title": "T"}), "https://daily.zhihu.com/story/1"),
    "nowcoder": Sample(
        at("data.result", {"type": 74, "id": "1", "uuid": "u", "title": "T", "hotValueFromDolphin": 7}),
        "https://www.nowcoder.com/feed/main/detail/u", 7),
    "weread": Sample(
        at("books", {"bookInfo": {"bookId": "1", "title": "T", "author": "A"}, "readingCount": 7}),
        "https://weread.qq.com/web/search/books?keyword=T", 7),
    "hellogithub": Sample(
        at("data", {"item_id": "a1", "title": "T", "clicks_total": 7}),
        "https://hellogithub.com/repository/a1", 7),
    "guokr": Sample(at("", {"id": 1, "title": "T"}), "https://www.guokr.com/article/1"),
    "cankaoxiaoxi": Sample(
        at("list", {"data": {"id": "1", "title": "T", "url": A, "publishTime": "2026-01-01 08:00:00"}}), A),
    "dongqiudi": Sample(
        at("articles", {"id": 1, "title": "T", "comments_total": 7}),
        "https://www.dongqiudi.com/articles/1.html", 7),
    "steam": Sample(
        '<table><tr class="player_count_row"><td><span class="currentServers">7,000</span>'
        '<td><span class="currentServers">9,000</span><td><td><a class="gameLink" href="/app/1/T/">T</a>',
        "https://store.steampowered.com/app/1/T/", 7000),
    "github": GITHUB,
    "github_language": GITHUB,
    "hackernews": Sample(
        '<table><tr class="athing" id="1"><td><span class="titleline"><a href="item?id=1">T</a>'
        '<span><a href="from">site</a></span></span><tr><td><span class="score">7 points</span></table>',
        "https://news.ycombinator.com/item?id=1", 7),
    "hackernews_show": Sample(
        at("hits", {"objectID": "1", "title": "T", "points": 7}),
        "https://news.ycombinator.com/item?id=1", 7),
    "hackernews_api": Sample("[1, 2]", A, 7),
    "lobsters": Sample(at("", {"title": "T", "url": "", "comments_url": A, "score": 7}), A, 7),
    "reddit_json": Sample(
        at("data.children", {"data": {"title": "T", "permalink": "/r/a/1/", "score": 7}}),
        "https://www.reddit.com/r/a/1/", 7),
    "wikipedia": Sample(at(
        "items.0.articles", {"article": "Main_Page"}, {"article": "Special:Search"},
        {"article": "T", "views": 7}), "https://{language}.wikipedia.org/wiki/T", 7),
    "wikipedia_featured": Sample(
        at("mostread.articles", {"title": "T", "normalizedtitle": "T", "views": 7}),
        "https://en.wikipedia.org/wiki/T", 7),
    "mastodon": Sample(at("", {"name": "T", "url": A, "history": [{"uses": "7"}]}), A, 7),
    "mastodon_links": Sample(at("", {"title": "T", "url": A, "history": [{"uses": "7"}]}), A, 7),
    "bluesky": Sample(
        at("topics", {"topic": "t-1", "displayName": "T", "link": "/profile/a/1"}),
        "https://bsky.app/profile/a/1"),
    "stackoverflow": Sample(at("items", {"question_id": 1, "title": "&#84;", "link": A, "score": 7}), A, 7),
    "huggingface": Sample(at("", {"id": "T", "trendingScore": 7}), "https://huggingface.co/spaces/T", 7),
    "huggingface_models": Sample(at("", {"id": "T", "trendingScore": 7}), "https://huggingface.co/T", 7),
    "huggingface_papers": Sample(
        at("", {"title": "T", "paper": {"id": "1.2", "upvotes": 7}}), "https://huggingface.co/papers/1.2", 7),
    "devto": Sample(at("", {"title": "T", "url": A, "public_reactions_count": 7}), A, 7),
    "flickr.photos.search": Sample(
        at("photos.photo", {"id": "1", "owner": "me", "title": "T"}), "https://www.flickr.com/photos/me/1/"),
}
# fmt: on

# Rows of a second shape, for the lists that have one.
OTHER_SAMPLES = {
    "jin10": Sample(at("", {"id": "1", "data": {"content": "<b>T</b>"}}), "https://flash.jin10.com/detail/1"),
    "nowcoder": Sample(
        at("data.result", {"type": 0, "id": "1", "uuid": "u", "title": "T"}),
        "https://www.nowcoder.com/discuss/1",
    ),
    "bluesky": Sample(at("topics", {"topic": "T", "link": "/a"}), "https://bsky.app/a"),
}

FOLLOWED = {
    "/v0/item/1.json": json.dumps({"title": "dead", "dead": True}),
    "/v0/item/2.json": json.dumps({"title": "T", "url": A, "score": 7}),
}
