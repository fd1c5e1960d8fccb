# yaml-language-server: $schema=../schema.json
title: IT之家热榜
tags: [zh, tech]
url: https://m.ithome.com/rankm/
rows: (//*[contains(@class, "rank-box")])[1]//*[contains(@class, "placeholder")]  # the first of several boards
fields:
  title: .plc-title
  url: a::attr(href)
  heat: .review-num
min_rows: 5
