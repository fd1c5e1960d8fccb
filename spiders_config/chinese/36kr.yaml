# yaml-language-server: $schema=../schema.json
title: 36氪热榜
tags: [zh, tech, business]
url: https://gateway.36kr.com/api/mis/nav/home/nav/rank/hot
json:
  partner_id: wap
  param: {siteId: 1, platformId: 2}
  timestamp: "{{ now | milliseconds }}"
format: json
rows: data.hotRankList
fields:
  id: itemId
  title: templateMaterial.widgetTitle
  url: {template: "https://www.36kr.com/p/{{ id }}"}
  heat: templateMaterial.statRead
min_rows: 5
