# yaml-language-server: $schema=../schema.json
title: 哔哩哔哩热门视频
tags: [zh, video]
enabled: false
note: robots.txt forbids it.
url: https://api.bilibili.com/x/web-interface/popular
format: json
rows: data.list
fields:
  id: bvid
  title: title
  url: {template: "https://www.bilibili.com/video/{{ id }}"}
  heat: stat.view
  published: pubdate
  summary: {json: desc, regex: '(?s).{1,600}', default: ""}
min_rows: 5
