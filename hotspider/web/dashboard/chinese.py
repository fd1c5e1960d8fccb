"""The dashboard's words in Chinese, by their English."""

from hotspider.web.dashboard.chinese_editing import EDITING
from hotspider.web.dashboard.chinese_failures import MISTAKES
from hotspider.web.dashboard.chinese_stories import STORIES

CHINESE = {
    **EDITING,
    **MISTAKES,
    **STORIES,
    # The frame
    "Skip to content": "跳到正文",
    "Sections": "栏目",
    "Stories": "热点",
    "Lists": "榜单",
    "Keywords": "热词",
    "Alerts": "提醒",
    "Pages": "网页",
    "Sources": "来源",
    "Query": "查询",
    "Search titles": "搜索标题",
    "Subscribe to this page": "订阅本页",
    "Times are in {zone}": "时区：{zone}",
    "Auto": "自动",
    "Light": "浅色",
    "Dark": "深色",
    "Filter": "筛选",
    "All": "全部",
    "More results": "更多结果",
    "Previous": "上一页",
    "Next": "下一页",
    "Not found": "没有找到",
    "That did not work": "出错了",
    # Time
    "{n}d": "{n} 天",
    "{n}h": "{n} 小时",
    "{n}m": "{n} 分钟",
    "{n}s": "{n} 秒",
    "{span} ago": "{span}前",
    "in {span}": "{span}后",
    "{span} later": "晚 {span}",
    "Date": "日期",
    "Time": "时间",
    "Previous day": "前一天",
    "Next day": "后一天",
    "Show": "查看",
    "Latest": "最新",
    "All time": "全部时间",
    "24 hours to {time}": "截至 {time} 的 24 小时",
    # Stories and keywords
    "{n} site|{n} sites": "{n} 个来源",
    "{n} title|{n} titles": "{n} 条",
    "Nothing has been crawled yet": "还没有抓取过",
    "Fetch the lists once, or let this server keep them fresh:": "可以先抓取一次，也可以让本服务持续更新：",
    "New entries are being grouped into stories. Reload in a moment.": "正在归并新条目，请稍后刷新。",
    "No stories here": "暂无热点",
    "Nothing was on these lists in this period. The last snapshot is from {time}.": (
        "这段时间里，这些榜单没有记录。最近一次快照在 {time}。"
    ),
    "Score {score}": "得分 {score}",
    "Best rank over time": "各榜最高排名走势",
    "How it spread": "传播过程",
    "Hot keywords": "热词",
    "Keyword": "关键词",
    "For example": "例如",
    "No keyword stands out": "暂无突出的关键词",
    "A keyword is hot when far more new titles have it than in the week before.": (
        "一个词在新标题里出现得远比前一周多，才算热词。"
    ),
    # Lists and search
    "Title": "标题",
    "Move": "升降",
    "Heat": "热度",
    "Best rank": "最高排名",
    "First seen": "首次上榜",
    "Story": "脉络",
    "Original": "原文",
    "Rising": "上升",
    "Falling": "下降",
    "new": "新",
    "back": "回榜",
    "No lists here": "暂无榜单",
    "Try a later time, or other sources.": "请试试更晚的时间或其他来源。",
    "No title has all of these words": "没有标题同时包含这些词",
    "Type some words in the search box": "请在搜索框里输入关键词",
    "Case, and traditional or simplified characters, do not matter.": "不区分大小写和繁简体。",
    "Search crawled pages too": "在已抓取的网页中搜索",
    # Pages
    "Search": "搜索",
    "Search the text": "搜索正文",
    "Changed": "有改动",
    "changed": "有改动",
    "gone": "已失效",
    "No page matches": "没有符合条件的网页",
    "Try fewer words, or all sites.": "请减少关键词，或在全部站点中搜索。",
    "No pages yet": "还没有网页",
    "Describe a site in the config folder, and crawl it:": "在配置目录里添加一个站点，然后抓取：",
    "Last checked": "上次检查",
    "Changes": "改动",
    "No change has been seen.": "尚未发现改动。",
    "Fields": "字段",
    "Text": "正文",
    # Alerts
    "{channel} is not taking the alerts of {watch}. Waiting: {count}.": (
        "{channel} 未接收 {watch} 的提醒，{count} 条待发送。"
    ),
    "Alerts of {watch} wait for a watch, channel or download that is gone. Put it back, or give them up:": (
        "{watch} 还有提醒未处理，但对应的关注、渠道或下载设置已不存在。请恢复设置，或放弃这些提醒："
    ),
    "The same on {source}:": "{source} 上的同一条：",
    "in the outbox": "待发送",
    "sent": "已发送",
    "download or command pending": "等待下载或执行",
    "Saved as": "已保存为",
    "Nothing has matched yet": "还没有命中",
    "Watches run within every crawl. To see what one would have matched:": (
        "每次抓取都会检查关注。查看它在历史数据中会命中什么："
    ),
    "No watches yet": "还没有关注",
    "To be told when a keyword appears, save a file like this in the config folder:": (
        "想在关键词出现时收到通知，请在配置目录里保存这样一个文件："
    ),
    # Sources
    "Source": "来源",
    "Status": "状态",
    "Size": "条数",
    "Fresh": "新鲜度",
    "Age": "滞后",
    "Interval": "间隔",
    "Next visit": "下次抓取",
    "Last success": "上次成功",
    "working": "正常",
    "failing": "失败",
    "degraded": "不完整",
    "unchanged": "久未更新",
    "unvisited": "尚未抓取",
    "off": "已停用",
    "due": "已到期",
    "Fresh is the estimated share of our copy that is still current, "
    "and age how long it has been out of date on average.": (
        "新鲜度是已存内容中仍为最新的比例，滞后是它们平均过时了多久，均为估计值。"
    ),
    "No sources yet": "还没有来源",
    # Queries
    "Any page, list or stored collection as a table": "把任意网页、榜单或已存数据当作表",
    "Examples": "示例",
    "Run": "运行",
    "The URL of this query": "这条查询的网址",
    "{n} row|{n} rows": "{n} 行",
    "Only a part is shown here. The URL gives all of it.": "这里只显示一部分，完整结果请用上面的网址。",
    "The hottest stories": "最热的事件",
    "What reached first place": "登顶过的条目",
    "Entries by source": "各来源的条目数",
    "The links of any page": "任意网页的链接",
    "Every table": "所有的表",
    "A table's columns": "表的字段",
    # Comparing
    "Compare": "对比",
    "Download a report": "下载报告",
    "Subject": "主题",
    "A subject is a watch's name, or keywords with commas between. A minus leaves a word out.": (
        "主题可以是一个关注的名称，也可以是用逗号隔开的关键词。词前加减号表示排除。"
    ),
    "First day": "开始日期",
    "Last day": "结束日期",
    "By day or by hour": "自动按天或按小时",
    "By day": "按天",
    "By hour": "按小时",
    "All lists": "全部榜单",
    "{n} entry|{n} entries": "{n} 条",
    "A word that does not belong": "不相关的词",
    "Leave it out": "排除",
}
