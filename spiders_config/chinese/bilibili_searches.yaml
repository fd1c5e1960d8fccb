# yaml-language-server: $schema=../schema.json
title: 哔哩哔哩热搜
tags: [zh, keywords, video]
url: https://s.search.bilibili.com/main/hotword?limit=30
format: json
rows: list
fields:
  title: [show_name, keyword]
  url: {json: keyword, template: "https://search.bilibili.com/all?keyword={{ value }}"}
  heat: heat_score
min_rows: 5
