# yaml-language-server: $schema=../schema.json
title: 微博热搜（网页）
tags: [zh, keywords, social]
enabled: false
note: robots.txt forbids weibo.com, and this host's is taken to do the same. Without your own cookie it sends a wall.
url: https://s.weibo.com/top/summary?cate=realtimehot
rows: ["#pl_top_realtimehot tr", ul.list_a > li]
fields:
  title: [td.td-02 a, "span::text"]
  url: a::attr(href)
  heat: [td.td-02 span, em]
required: [url, heat]  # an advert has no link, and the pinned item no heat
key: title
min_rows: 10
