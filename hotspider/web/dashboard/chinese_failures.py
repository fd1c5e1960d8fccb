"""What went wrong, in Chinese."""

from hotspider.errors import Cause

GISTS: dict[str, str] = {
    Cause.ROBOTS: "网站的 robots.txt 不允许抓取这个网址。可以看看它是否提供订阅源。",
    Cause.ROBOTS_UNAVAILABLE: "读不到网站的 robots.txt，因此暂不抓取。",
    Cause.CRAWL_DELAY: "网站要求的访问间隔太长。",
    Cause.RATE_LIMITED: "网站要求放慢访问，请稍后再试。",
    Cause.HTTP: "网站拒绝了请求，或者这个网址已经失效。请在浏览器里打开它核对。",
    Cause.NETWORK: "连不上这个网站，或者连接中断了。请检查网址和网络。",
    Cause.PROXY: "代理无法使用。",
    Cause.LOGIN: "没能登录这个网站。",
    Cause.TIMEOUT: "网站没有及时响应。",
    Cause.REDIRECT: "网站的跳转无法跟随。",
    Cause.TOO_LARGE: "网站返回的内容太大。",
    Cause.WRONG_TYPE: "网站返回的内容类型不对。",
    Cause.ADDRESS: "不能访问这个地址。",
    Cause.BROWSER: "没能用浏览器打开这个网页。",
    Cause.UNREADABLE: "无法读取网站返回的内容。",
    Cause.TOO_FEW_ROWS: "读到的行太少，网站可能改版了，或者拦截了访问。",
    Cause.CONFIG: "设置有误。",
    Cause.IGNORED: "请求被你的 Scrapy 组件丢弃了。",
    Cause.PIPELINE: "你的 Scrapy 管道出错了。",
    Cause.INTERNAL: "hotspider 内部出错。",
    "warning": "有内容缺失或需要留意。",
    "query": "这条查询没能完成。",
    "other": "没有成功。",
}
"""The crawler's messages are stored, in English. One of these goes before each, by its cause."""

MISTAKES = {
    "Choose a date from {first} to {last}.": "请选择 {first} 年至 {last} 年之间的日期。",
    "Give some text to look for, of at most {n} characters.": "请输入要查找的文字，最多 {n} 个字。",
    "No snapshot of `{name}` is stored for that time.": "`{name}` 在那个时间还没有数据。",
    "Nothing is stored for that period. The history runs from {first} to {last}.": (
        "这段时间没有数据。已有的数据从 {first} 到 {last}。"
    ),
    "Nothing is stored yet. Run `hotspider crawl trending`, or `hotspider import FILE`.": (
        "还没有数据。请运行 `hotspider crawl trending` 或 `hotspider import FILE`。"
    ),
    "The file has been moved, or another machine saved it.": "文件已被移走，或者保存在另一台机器上。",
    "The period has over {n:,} days. Choose a shorter one.": "这段时间超过了 {n:,} 天，请缩短。",
    "The period has over {n:,} hours. Choose a shorter one, or go by day.": (
        "这段时间超过了 {n:,} 小时，请缩短，或者改为按天。"
    ),
    "The period is empty: `since` must be earlier than `until`.": "开始时间必须早于结束时间。",
    "The subjects match over {n:,} rows of snapshots. "
    "Choose a shorter period, fewer sources or narrower keywords.": (
        "这些主题命中了超过 {n:,} 行。请缩短时间、减少来源，或者用更具体的关键词。"
    ),
    "There is no list `{name}`.": "没有名为 `{name}` 的榜单。",
    "There is no list `{name}`. Did you mean `{near}`?": "没有名为 `{name}` 的榜单。你是指 `{near}` 吗？",
    "There is no such page.": "没有这个网页。",
    "There is no such story.": "没有这个热点。",
    "Over {n:,} entries match. Add a word, or choose a shorter period.": (
        "匹配的条目超过 {n:,} 条。请再加一个词，或者缩短时间范围。"
    ),
    "There is no such thread.": "没有这条线索。",
    "{text!r} is not a time. Expected such as 2026-01-31, 2026-01-31 8:00, 1月31日 or "
    "yesterday, or a duration ago such as 90m, 6h, 7d or 3天.": (
        "{text!r} 不是时间。可以写 2026-01-31、2026-01-31 8:00、1月31日、昨天，或者 6h、3天 这样的时长。"
    ),
}
"""By their English, as the other phrases are."""
