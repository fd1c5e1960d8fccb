# yaml-language-server: $schema=../schema.json
title: 豆瓣热门电影
tags: [zh, culture]
url: https://m.douban.com/rexxar/api/v2/subject/recent_hot/movie
headers: {Referer: "https://movie.douban.com/"}
format: json
rows: items
fields:
  id: id
  title: title
  url: {template: "https://movie.douban.com/subject/{{ id }}"}
min_rows: 5
revisit: {min: 1h, max: 12h}
