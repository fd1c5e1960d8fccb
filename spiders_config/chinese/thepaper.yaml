# yaml-language-server: $schema=../schema.json
title: 澎湃新闻热榜
tags: [zh, news]
url: https://cache.thepaper.cn/contentapi/wwwIndex/rightSidebar
format: json
rows: data.hotNews
fields:
  id: contId
  title: name
  url: {template: "https://www.thepaper.cn/newsDetail_forward_{{ id }}"}
min_rows: 5
