# yaml-language-server: $schema=../schema.json
title: 百度热搜
tags: [zh, keywords]
url: https://top.baidu.com/api/board?platform=pc&tab={{ board }}
params: {board: realtime}
format: json
rows: data.cards[0].content[?!isTop]
fields:
  title: word
  url: {template: "https://www.baidu.com/s?wd={{ title }}"}
  heat: hotScore
  summary: {json: desc, default: ""}
min_rows: 5
boards:
  movie: {board: movie, title: 百度电影榜, tags: [zh, culture], revisit: 2h}
  teleplay: {board: teleplay, title: 百度电视剧榜, tags: [zh, culture], revisit: 2h}
  novel: {board: novel, title: 百度小说榜, tags: [zh, culture], revisit: 2h}
