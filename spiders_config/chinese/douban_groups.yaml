# yaml-language-server: $schema=../schema.json
title: 豆瓣小组精选
tags: [zh, social]
url: https://www.douban.com/group/explore
rows: .article .channel-item
fields:
  title: h3 a
  url: h3 a::attr(href)
key: title
min_rows: 5
