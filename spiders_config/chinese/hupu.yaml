# yaml-language-server: $schema=../schema.json
title: 虎扑热帖
tags: [zh, social, sport]
enabled: false
note: robots.txt forbids it.
url: https://bbs.hupu.com/topic-daily-hot
rows: li.bbs-sl-web-post-body
fields:
  title: a.p-title
  url: a.p-title::attr(href)
min_rows: 5
