# yaml-language-server: $schema=../schema.json
title: CSDN 热榜
tags: [zh, tech]
url: https://blog.csdn.net/phoenix/web/blog/hot-rank?pageSize=30
paging: {param: page, start: 0, max_pages: 2}
format: json
rows: data
fields:
  title: articleTitle
  url: articleDetailUrl
  heat: hotRankScore
min_rows: 5
