# yaml-language-server: $schema=../schema.json
title: 科技新報
tags: [zh, tech, taiwan]
enabled: false
by_tag: true
url: https://technews.tw/feed/
timezone: Asia/Taipei
format: feed
