# yaml-language-server: $schema=../schema.json
title: 今日头条热榜
tags: [zh, news]
url: https://www.toutiao.com/hot-event/hot-board/?origin=toutiao_pc
headers: {Referer: "https://www.toutiao.com/"}
format: json
rows: data
fields:
  id: ClusterIdStr
  title: Title
  url: {template: "https://www.toutiao.com/trending/{{ id }}/"}  # the site's own link changes with each request
  heat: HotValue
min_rows: 10
