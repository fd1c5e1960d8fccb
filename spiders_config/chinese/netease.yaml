# yaml-language-server: $schema=../schema.json
title: 网易新闻热榜
tags: [zh, news]
url: https://m.163.com/fe/api/hot/news/flow
timezone: Asia/Shanghai
format: json
rows: data.list
fields:
  id: docid
  title: title
  url: {template: "https://www.163.com/dy/article/{{ id }}.html"}
  published: ptime
min_rows: 5
