# yaml-language-server: $schema=../schema.json
title: 果壳科学人
tags: [zh, science]
url: https://www.guokr.com/beta/proxy/science_api/articles?limit=30
format: json
fields:
  id: id
  title: title
  url: {template: "https://www.guokr.com/article/{{ id }}"}
  summary: {json: summary, default: ""}
min_rows: 5
revisit: {min: 30m, max: 6h}
