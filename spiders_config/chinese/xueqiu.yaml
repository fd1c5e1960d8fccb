# yaml-language-server: $schema=../schema.json
title: 雪球热股
tags: [zh, business, finance]
enabled: false
note: robots.txt forbids /v5/stock/ on xueqiu.com, and the site's terms forbid crawling.
warm_up: https://xueqiu.com/hq
url: https://stock.xueqiu.com/v5/stock/hot_stock/list.json?size=30&_type=10&type=10
format: json
rows: data.items
fields:
  id: code
  title: name
  url: {template: "https://xueqiu.com/s/{{ id }}"}
drop: ad
min_rows: 5
