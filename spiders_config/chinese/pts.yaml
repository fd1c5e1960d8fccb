# yaml-language-server: $schema=../schema.json
title: 公視新聞
tags: [zh, news, taiwan]
enabled: false
by_tag: true
url: https://news.pts.org.tw/xml/newsfeed.xml
timezone: Asia/Taipei
format: feed
