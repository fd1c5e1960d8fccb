# yaml-language-server: $schema=../schema.json
title: 腾讯新闻热点榜
tags: [zh, news]
url: https://r.inews.qq.com/gw/event/hot_ranking_list?page_size=50
format: json
rows: idlist[0].newslist
fields:
  id: id
  title: title
  url: [url, {template: "https://new.qq.com/rain/a/{{ id }}"}]
  heat: hotEvent.hotScore
  summary: {json: abstract, default: ""}
drop:
  - {json: articletype, equals: 560}  # a banner
  - hotEvent.is_top
min_rows: 10
revisit: {min: 10m}
