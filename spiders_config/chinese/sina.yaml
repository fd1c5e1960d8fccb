# yaml-language-server: $schema=../schema.json
title: 新浪热榜
tags: [zh, news]
url: https://newsapp.sina.cn/api/hotlist?newsId=HB-1-snhs%2Ftop_news_list-all
format: json
rows: data.hotList
fields:
  title: info.title
  url: base.base.url
  heat: info.hotValue
key: title
min_rows: 5
