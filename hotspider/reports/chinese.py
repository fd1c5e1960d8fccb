"""The Chinese for each text of a report, a comparison or a briefing."""

CHINESE = {
    ", ": "、",
    ": ": "：",
    "#": "#",
    "{since} to {until}": "{since} 至 {until}",
    "{n} list|{n} lists": "{n} 个榜单",
    "{n} entry|{n} entries": "{n} 条",
    "{n} story|{n} stories": "{n} 个事件",
    "None in this period.": "这段时间内没有。",
    # A report
    "Trend report": "热点报告",
    "About": "说明",
    "Period": "时间范围",
    "Time zone": "时区",
    "{first} got the most attention, with {share}. {second} came next, with {second_share}.": (
        "{first}的声量份额最高，为 {share}；其次是{second}，为 {second_share}。"
    ),
    "The biggest story was “{title}”, on {n} list.|The biggest story was “{title}”, on {n} lists.": (
        "最热的事件是“{title}”，登上了 {n} 个榜单。"
    ),
    "Top stories": "热点事件",
    "of all lists, by score": "全部榜单，按热度分排序",
    "first on {sources} at {time}": "{time} 首发于 {sources}",
    "and {n} more in this thread": "同一话题下还有 {n} 个事件",
    "Story": "事件",
    "Score": "热度分",
    "Score before": "此前热度分",
    "Best ranks": "最高排名",
    "First on": "首发平台",
    "First seen": "首次上榜",
    "Last seen": "最后在榜",
    "New and rising": "新上榜与上升",
    "Since {time}": "自 {time} 起",
    "Change": "变化",
    "new": "新",
    "rising": "上升",
    "Keywords": "热词",
    "Keyword": "热词",
    "Titles": "标题数",
    "Usual": "平时",
    "For example": "示例",
    # A comparison
    "Subjects compared": "主题对比",
    "Subject": "主题",
    "Share of attention": "声量份额",
    "Share": "份额",
    "Entries": "上榜条目",
    "Stories": "事件数",
    "Hours on lists": "在榜小时",
    "Best rank": "最高排名",
    "Attention": "声量",
    "before": "上期",
    "{what} before": "上期{what}",
    "The period before is {period}.": "上期为 {period}。",
    "share · entries · hours on lists · best rank": "份额 · 条目数 · 在榜小时 · 最高排名",
    "hours on lists, weighed by rank": "按排名加权的在榜小时",
    "By day": "按天",
    "By hour": "按小时",
    "Day": "日期",
    "Hour": "时间",
    "The figures": "详细数据",
    "By platform": "按平台",
    "Platform": "平台",
    "Platforms": "平台数",
    "None of these subjects was on {sources}.": "这些主题都没有登上：{sources}。",
    "Top stories on {subject}": "{subject}的主要事件",
    "Each subject's top stories": "各主题的主要事件",
    "Title": "标题",
    "The entries behind the figures": "数字背后的条目",
    "These are the first {n}. The workbook has them all.": "这里只列出前 {n} 条，全部条目见 Excel 版。",
    "How this is counted": "统计方法",
    "An entry is one row of one platform's list, and counts while its title has one of a subject's keywords. "
    "A story is the entries that tell the same news. Hours are added up over entries. Attention weighs each "
    "hour by rank: an hour at rank 1 counts 1, and at rank 11 a half. Share is a subject's part of the "
    "attention that these subjects got together. Time in which a list was not crawled is a gap, and is not "
    "counted.": (
        "条目是某个平台榜单上的一行，标题含有主题的任一关键词时计入。讲同一件事的条目合为一个事件。"
        "在榜小时是各条目在榜时间之和。声量按排名加权：第 1 名的一小时计 1，第 11 名计 0.5。"
        "份额是一个主题在这几个主题的总声量中所占的比例。榜单未被抓取的时间记为缺口，不计入统计。"
    ),
    # A briefing
    "{watch}: briefing": "{watch}：简报",
    "These are the top {n}.": "以上是最热的 {n} 个。",
    "No story in this period.": "这段时间内没有相关事件。",
    "Pages and changes": "网页与变动",
    "and {n} more": "还有 {n} 条",
    "Crawled only in part: {sources}": "抓取不完整：{sources}",
    # Gaps
    "Missing data": "数据缺口",
    "Gaps": "缺口",
    "Crawled": "抓取覆盖率",
    "{part} crawled": "覆盖 {part}",
    "not crawled": "未抓取",
    "no data": "无数据",
    "the whole period": "整个时间段",
    "No source had a gap in this period.": "这段时间内所有来源都没有缺口。",
    "{n} list has gaps in this period.|{n} lists have gaps in this period.": "{n} 个榜单在这段时间内有缺口。",
    "The lists were crawled for {part} of this period.": "本期的抓取覆盖率为 {part}。",
    "Nothing is stored for the period before.": "没有上期的数据。",
    "The lists were crawled for {part} of the period before, so its counts are too low.": (
        "上期的抓取覆盖率为 {part}，因此上期的数字偏低。"
    ),
}
