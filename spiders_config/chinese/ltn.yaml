# yaml-language-server: $schema=../schema.json
title: 自由時報即時
tags: [zh, news, taiwan]
enabled: false
by_tag: true
url: https://news.ltn.com.tw/rss/all.xml
timezone: Asia/Taipei
format: feed
