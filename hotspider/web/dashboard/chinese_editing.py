"""The words of the editing pages in Chinese, by their English, in alphabetical order."""

EDITING = {
    "A bundled source cannot be deleted. Turn it off instead.": "自带的来源不能删除，可以把它停用。",
    "A channel that is added here cannot have `{name}`.": "在这里添加的通知渠道不能带 `{name}` 参数。",
    "A column's name is one word, such as `price`.": "列名须是一个词，例如 `价格`。",
    "A copy of the page": "网页的副本",
    "A hidden address can only be kept where it is, or removed.": "隐藏的地址只能留在原处，或者删掉。",
    "A list or a feed": "一个列表或订阅源",
    "A template that is saved here can use values, conditions and simple filters, but no calls, loops "
    "or products.": ("在这里保存的模板可以使用变量、条件和简单的过滤器，不能使用函数调用、循环或乘法。"),
    "A title": "标题",
    "A watch tells you when a keyword appears on your sources.": "关键词出现在你的来源里时，关注会通知你。",
    "Accept and save": "接受并保存",
    "Add a bot to the group, and copy its address.": "在群里添加机器人，然后复制它的地址。",
    "Add a channel": "添加通知渠道",
    "Add a source": "添加来源",
    "Add a watch": "添加关注",
    "Address": "网址",
    "Address that sends": "发件邮箱",
    "Again when a story is on this many sources": "热点登上这么多来源时再通知一次",
    "Again when a story reaches this rank": "热点升到这个名次时再通知一次",
    "Also tell me": "其他通知",
    "Always": "总是",
    "An example of a column was not found in these rows.": "这些行里没有找到某一列的示例文字。",
    "Another channel": "再加一个渠道",
    "Another column:": "其他列：",
    "Another condition": "再加一个条件",
    "Another list on the page looks almost as likely.": "网页上另有一个列表，也很像你要的。",
    "Another text in these rows could be the title.": "这些行里另有一段文字也可能是标题。",
    "Another webhook": "其他 Webhook",
    "Any one of them is enough. Put commas between them.": "出现任何一个即可，用逗号分隔。",
    "At most this many files from one page": "每个网页最多保存几个文件",
    "At most this many links from the start": "从起点最多跟随几层链接",
    "At most this many pages": "最多抓取多少网页",
    "At most this many rows": "最多保留多少行",
    "BotFather gives you a token. Write to your bot once, so that it may write to you.": (
        "向 BotFather 申请令牌。先给机器人发一条消息，它才能给你发。"
    ),
    "Cancel": "取消",
    "Changes from another site's page are refused.": "不接受来自其他网站页面的修改。",
    "Changes need the edit token. Sign in with it.": "修改需要编辑令牌，请用它登录。",
    "Channels": "通知渠道",
    "Check these rows: this may be the wrong list.": "请核对这些行，它们可能不是你要的列表。",
    "Choose a channel and paste its address first.": "请先选择渠道并粘贴它的地址。",
    "Choose among the bundled ones": "从自带的来源中选择",
    "Choose…": "请选择…",
    "Click a text on the page, or type it.": "请点击网页上的文字，或者把它输入进来。",
    "Column": "列",
    "Columns to search": "在哪些列里查找",
    "Crawl now": "立即抓取",
    "Delete": "删除",
    "Deleted {name}. What it has stored stays.": "已删除 {name}，已保存的数据仍然保留。",
    "DingTalk": "钉钉",
    "E-mail": "电子邮件",
    "E-mail needs the address that sends, and its password.": "请填写发件邮箱和它的密码。",
    "Edit": "编辑",
    "Edit as YAML": "用 YAML 编辑",
    "Edit as a form": "用表单编辑",
    "Edit this as YAML": "请用 YAML 编辑这一项",
    "Editing needs JavaScript.": "编辑需要启用 JavaScript。",
    "Encoding": "字符编码",
    "Expected an address such as `https://example.org/news`.": (
        "请输入网址，例如 `https://example.org/news`。"
    ),
    "Feishu": "飞书",
    "Fetching {n} list|Fetching {n} lists": "正在抓取 {n} 个榜单",
    "Fewer rows than this is a failure": "少于多少行算作失败",
    "File name": "文件名",
    "Files can only be saved under `{folder}`.": "文件只能保存在 `{folder}` 之下。",
    "Find it": "查找",
    "Folder": "文件夹",
    "Follow its links, keep the text of every page, and notice changes.": (
        "跟随站内链接，保存每个网页的文字，并发现变化。"
    ),
    "Follow only addresses that contain": "只跟随含有这些内容的网址",
    "Follow the rows of this page: news, notices, jobs, prices.": (
        "跟踪这个网页上的各行，如新闻、公告、职位、价格。"
    ),
    "Gather alerts into one message every": "每隔多久汇总成一条消息",
    "How it is read": "读取方式",
    "Install the ntfy app, and subscribe to a topic whose name nobody could guess.": (
        "安装 ntfy 应用，订阅一个别人猜不到名字的主题。"
    ),
    "It gets a JSON POST. An Apprise URL works too.": (
        "它会收到 JSON 格式的 POST 请求。也可以填 Apprise 地址。"
    ),
    "It heads each message.": "用作每条消息的标题。",
    "It is made in {folder}. Left empty, nothing is saved.": "建在 {folder} 里。留空则不保存。",
    "It would have matched {n} time in the last week|It would have matched {n} times in the last week": (
        "过去一周本会命中 {n} 次"
    ),
    "Its channels. Untick one to remove it.": "现有渠道，取消勾选即可移除。",
    "Its date": "日期",
    "Its heat": "热度",
    "Its language": "简报的语言",
    "Its link": "链接",
    "Its password": "密码或授权码",
    "Keep away from private addresses": "不访问内网地址",
    "Keep only rows where": "只保留符合条件的行",
    "Keep only the main article of each page": "每个网页只保留正文",
    "Keywords to look for": "关键词",
    "Largest file": "单个文件的大小上限",
    "Line {n}": "第 {n} 行",
    "Link": "链接",
    "Longest time for one file": "单个文件的下载时限",
    "Make an incoming webhook for the channel, and copy its address.": (
        "为频道创建 Incoming Webhook，然后复制它的地址。"
    ),
    "More": "更多",
    "More sources that come with hotspider": "hotspider 自带的其他来源",
    "Most providers ask you to make an app password for this.": "多数邮箱要求使用授权码，而不是登录密码。",
    "Must also have all of these": "还须含有全部这些词",
    "Must have none of these": "不能含有这些词",
    "Must match a regex": "须匹配正则表达式",
    "Name": "名称",
    "Name of the column": "列名",
    "Narrow it down": "缩小范围",
    "Never": "从不",
    "Never follow addresses that contain": "不跟随含有这些内容的网址",
    "No list was found by itself. Click one of its titles on the page below.": (
        "没有自动找到列表。请在下面的网页上点击其中一个标题。"
    ),
    "No repair was found. Look at the page, and point at a title if it has one.": (
        "没有找到修复办法。请查看网页，如果上面有标题，就点选一个。"
    ),
    "No row of this page has that text.": "这个网页上没有哪一行含有这段文字。",
    "Note": "备注",
    "One on each line: a watch's name, or keywords with commas between.": (
        "每行一个：关注的名称，或者用逗号分隔的关键词。"
    ),
    "One regex on each line.": "每行一个正则表达式。",
    "Only at this rank or better": "名次不低于",
    "Only if the story is on this many sources": "热点至少登上几个来源",
    "Only if the text is garbled. Old Chinese sites need gbk or big5.": (
        "仅在出现乱码时填写。较老的中文网站需要 gbk 或 big5。"
    ),
    "Only rows where": "只看符合条件的行",
    "Or gather them at these times": "或者在这些时刻汇总",
    "Or send a ranked briefing at these times": "或者在这些时刻发送按热度排序的简报",
    "Or type its text": "或者输入它的文字",
    "Paste the address of any page with a list, and hotspider will follow it.": (
        "粘贴任何带列表的网页的网址，hotspider 就会跟踪它。"
    ),
    "Point at the page": "在网页上点选",
    "Queries and feeds use it. Left empty, one is made for you.": "用于查询和订阅地址。留空则自动生成。",
    "Quiet hours": "免打扰时段",
    "Reading the page…": "正在读取网页…",
    "Remove {column}": "移除 {column}",
    "Repair": "修复",
    "Run the page's scripts in a browser": "用浏览器运行网页的脚本",
    "SMTP server, unless it is a large provider": "SMTP 服务器（常见邮箱可不填）",
    "Save": "保存",
    "Save what a match links to": "保存命中条目链接的文件",
    "Saved {name}.": "已保存 {name}。",
    "See how each is doing.": "查看各来源的状态。",
    "Selector of the files on the linked page": "所链接网页上文件的选择器",
    "Selector of the rows": "行的选择器",
    "Selector of {column}": "“{column}”的选择器",
    "Send a test": "发送测试消息",
    "Send to, if another address": "收件邮箱（与发件邮箱相同可不填）",
    "Show me": "查看",
    "Sign in": "登录",
    "Sign in to edit": "登录以编辑",
    "Sign out": "退出登录",
    "Signing secret, if it has one": "加签密钥（没有可不填）",
    "Start the server with `--edit` to add one here, or let hotspider write the config for a page:": (
        "用 `--edit` 启动服务器即可在这里添加，或者让 hotspider 为网页生成配置："
    ),
    "Stories in a briefing": "每份简报的热点数",
    "Subjects to compare in it": "在简报里比较的话题",
    "Such as 30m, 6h or 1d. Left empty, it follows how often the page changes.": (
        "例如 30m、6h 或 1d。留空则按网页的更新快慢自动调整。"
    ),
    "Tags": "标签",
    "Telegram also needs the id of the chat.": "Telegram 还需要填写聊天 ID。",
    "Tell capitals from small letters: US is not us": "区分大小写：US 不同于 us",
    "Tell me when it mentions…": "出现关键词时通知我…",
    "Test": "比较方式",
    "That cannot be told apart from the rest of its row. Click next to it.": (
        "无法把它同这一行的其他内容区分开，请点击它旁边的文字。"
    ),
    "That is not a link.": "这不是链接。",
    "That is not this server's token.": "这不是本服务器的令牌。",
    "That is outside the rows of the list. Choose a title first.": "它不在列表的行里，请先点选一个标题。",
    "That is outside the rows of the list. Click inside an outlined row.": (
        "它不在列表的行里，请点击带框的行。"
    ),
    "The address that the app shows": "应用里显示的地址",
    "The bot's token": "机器人令牌",
    "The chat's id": "聊天 ID",
    "The copy of the page has expired. Show the page again.": "网页副本已过期，请重新显示网页。",
    "The file cannot be read: {reason}": "无法读取文件：{reason}",
    "The file has changed since you opened it, so nothing was saved. Open it again.": (
        "文件在你打开之后被改动过，因此没有保存。请重新打开。"
    ),
    "The file is larger than 1 MB.": "文件超过了 1 MB。",
    "The first appears here by itself, usually within a minute.": (
        "第一个榜单会自动出现在这里，通常不到一分钟。"
    ),
    "The first page has {n} link|The first page has {n} links": "起始网页有 {n} 个链接",
    "The name `{name}` is taken. Choose another.": "名称 `{name}` 已被使用，请换一个。",
    "The page has more rows like these, which were left out.": "网页上还有类似的行没有包括进来。",
    "The page is too large to point at.": "网页太大，无法点选。",
    "The preview took over {n} seconds. You can still save.": "预览超过了 {n} 秒，但仍然可以保存。",
    "The proposed repair. Check its rows below before you accept it.": (
        "建议的修复如下。接受之前，请核对下面的各行。"
    ),
    "The server did not answer. What you typed is still here.": "服务器没有响应，你填写的内容还在。",
    "The server's token only reads. Set `HOTSPIDER_EDIT_TOKEN` to allow changes.": (
        "服务器的令牌只能读取。要允许修改，请设置 `HOTSPIDER_EDIT_TOKEN`。"
    ),
    "The site's time zone": "网站的时区",
    "The test was not sent.": "测试消息没有发出。",
    "The test was sent.": "测试消息已发出。",
    "The whole site": "整个网站",
    "There is no source or watch `{name}`.": "没有名为 `{name}` 的来源或关注。",
    "There is no text there. Click the words themselves.": "那里没有文字，请点击文字本身。",
    "These rows do not look much like a page's main list.": "这些行不太像网页的主要列表。",
    "This address is on a private network, which needs `serve --allow-private`.": (
        "这是内网地址，需要用 `serve --allow-private` 启动。"
    ),
    "This file is too broken to hide its secrets. Mend it on the server, or delete it.": (
        "这个文件损坏严重，无法隐藏其中的密钥。请在服务器上修改，或者删除它。"
    ),
    "This is a test message from hotspider.": "这是 hotspider 发来的测试消息。",
    "This is data and not a page, so type a text that it has.": "这是数据而不是网页，请输入其中的一段文字。",
    "This is not the address of a channel that can be added here.": "这不是可以在这里添加的渠道地址。",
    "This server does not crawl by itself. Unless another crawl runs, start it with `--crawl`.": (
        "本服务器不会自动抓取。如果没有别的抓取在运行，请用 `--crawl` 启动。"
    ),
    "This server only reads. Start it with `--edit` to allow changes.": (
        "本服务器是只读的。要允许修改，请用 `--edit` 启动。"
    ),
    "This source can only be mended on the server, with `hotspider repair`.": (
        "这个来源只能在服务器上用 `hotspider repair` 修复。"
    ),
    "This source uses the server's secrets, programs or folders, so only its labels and its pace can be"
    " changed here.": (
        "这个来源用到了服务器上的密钥、程序或文件夹，因此在这里只能修改名称、标签和抓取频率。"
    ),
    "To bring in history that you already have:": "导入已有的历史数据：",
    "To look around on made-up data:": "用虚构的数据先看一看：",
    "Token": "令牌",
    "Topic, or its address": "主题名或它的地址",
    "Turn off": "停用",
    "Turn on": "启用",
    "Turned on": "已启用",
    "Type a keyword to see what it would have matched.": "输入关键词，即可看到它本会命中什么。",
    "Undo": "撤销",
    "Value": "值",
    "Visit at least every": "最长抓取间隔",
    "Visit at most every": "最短抓取间隔",
    "Visit every": "抓取间隔",
    "WeCom": "企业微信",
    "Webhook address": "Webhook 地址",
    "What a watch finds appears here, and is sent to its channels.": (
        "关注发现的内容会出现在这里，并发送到它的渠道。"
    ),
    "What is found meanwhile waits until they end.": "这期间发现的内容会等到时段结束再发送。",
    "What will you click on the page?": "你要在网页上点选什么？",
    "When a source has failed this many times in a row": "来源连续失败这么多次时",
    "When and how to tell me": "通知的时间和方式",
    "When needed": "需要时",
    "When one of these columns changes": "这些列的值变化时",
    "Where to look": "关注哪些来源",
    "Whoever runs this server has it. The edit token also lets you make changes.": (
        "请向运行本服务器的人索取。用编辑令牌登录还可以修改。"
    ),
    "With commas between them.": "用逗号分隔。",
    "With nothing ticked, every source is watched.": "都不勾选则关注全部来源。",
    "Without its styles": "不用网页自己的样式",
    "Without one, alerts are shown here, under Alerts.": "不设渠道时，提醒只显示在“提醒”页。",
    "Wording of each alert": "每条提醒的格式",
    "Working…": "处理中…",
    "Wrong rows, or a column missing?": "列表不对，或者少了一列？",
    "`extends` must name a bundled source.{hint}": "`extends` 必须是自带的来源。{hint}",
    "`name` must stay `{name}`.": "`name` 必须保持为 `{name}`。",
    "`{channel}` is not in this file. Paste the real address.": (
        "这个文件里没有 `{channel}`，请粘贴真实的地址。"
    ),
    "`{key}` can only be set in the file, on the server.": "`{key}` 只能在服务器上的文件里设置。",
    "`{name}` cannot be a name. Use letters, digits and `_`.": (
        "`{name}` 不能用作名称，请使用文字、数字和 `_`。"
    ),
    "`{name}` is a watch, which runs within every crawl.": "`{name}` 是关注，它随每次抓取运行。",
    "`{name}` is one of the lists of `{whole}`. Edit that.": "`{name}` 是 `{whole}` 的一个榜单，请编辑后者。",
    "crawling": "抓取中",
    "is": "等于",
    "is at least": "不小于",
    "is at most": "不大于",
    "matches the regex": "匹配正则",
    "{n} list on this page|{n} lists on this page": "这个网页上有 {n} 个列表",
    "{n} match|{n} matches": "命中 {n} 次",
    "{n} more are not shown.": "另有 {n} 条未显示。",
    "{reason}": "{reason}",
}
