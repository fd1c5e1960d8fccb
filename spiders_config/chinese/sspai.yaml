# yaml-language-server: $schema=../schema.json
title: 少数派热门
tags: [zh, tech]
url: https://sspai.com/api/v1/article/tag/page/get
query: {limit: 40, tag: 热门文章}
format: json
rows: data
fields:
  id: id
  title: title
  url: {template: "https://sspai.com/post/{{ id }}"}
  heat: like_count
  summary: {json: summary, default: ""}
min_rows: 5
