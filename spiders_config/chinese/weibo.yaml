# yaml-language-server: $schema=../schema.json
title: 微博热搜
tags: [zh, keywords, social]
enabled: false
note: robots.txt forbids the whole site.
url: https://weibo.com/ajax/side/hotSearch
headers: {Referer: "https://weibo.com/"}
format: json
rows: data.realtime[?!is_ad]
fields:
  title: word
  url: {template: "https://s.weibo.com/weibo?q={{ title }}"}
  heat: num
  label: label_name
key: title
min_rows: 10
