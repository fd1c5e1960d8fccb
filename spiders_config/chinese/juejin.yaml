# yaml-language-server: $schema=../schema.json
title: 掘金热榜
tags: [zh, tech]
url: https://api.juejin.cn/content_api/v1/content/article_rank?category_id=1&type=hot
headers: {Referer: "https://juejin.cn/"}
format: json
rows: data
fields:
  id: content.content_id
  title: content.title
  url: {template: "https://juejin.cn/post/{{ id }}"}
  heat: content_counter.hot_rank
min_rows: 10
