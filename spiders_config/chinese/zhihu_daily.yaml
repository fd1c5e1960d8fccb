# yaml-language-server: $schema=../schema.json
title: 知乎日报
tags: [zh, culture]
url: https://news-at.zhihu.com/api/4/news/latest
format: json
rows: stories
fields:
  id: id
  title: title
  url: [url, {template: "https://daily.zhihu.com/story/{{ id }}"}]
revisit: {min: 1h, max: 6h}
