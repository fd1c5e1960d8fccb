# yaml-language-server: $schema=../schema.json
title: 微博热搜（手机版）
tags: [zh, keywords, social]
enabled: false
note: robots.txt forbids weibo.com, and this host's is taken to do the same. It may also need cookies.
url: https://m.weibo.cn/api/container/getIndex
query:
  containerid: 106003type=25&t=3&disable_hot=1&filter_type=realtimehot
format: json
rows: data.cards[0].card_group
fields:
  title: desc
  url: {template: "https://s.weibo.com/weibo?q={{ title }}"}
  heat: desc_extr
drop: promotion
required: heat  # the pinned item has none
key: title
min_rows: 10
