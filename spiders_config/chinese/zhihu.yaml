# yaml-language-server: $schema=../schema.json
title: 知乎热榜
tags: [zh, social]
enabled: false
note: robots.txt forbids it.
url: https://www.zhihu.com/api/v3/feed/topstory/hot-list-web?limit=20&desktop=true
format: json
rows: data
fields:
  title: target.title_area.text
  url: target.link.url
  heat: target.metrics_area.text
  summary: {json: target.excerpt_area.text, regex: '(?s).{1,600}', default: ""}
min_rows: 10
