# yaml-language-server: $schema=../schema.json
title: 香港電台本地新聞
tags: [zh, news, hongkong]
by_tag: true
url: https://rthk.hk/rthk/news/rss/c_expressnews_c{{ section }}.xml
params: {section: local}
timezone: Asia/Hong_Kong
format: feed
boards:
  world: {section: international, title: 香港電台國際新聞, enabled: false}
  finance: {section: finance, title: 香港電台財經新聞, tags: [zh, business, finance, hongkong], enabled: false}
