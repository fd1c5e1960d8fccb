# yaml-language-server: $schema=../schema.json
title: 報導者
tags: [zh, news, taiwan]
enabled: false
by_tag: true
url: https://www.twreporter.org/a/rss2.xml
timezone: Asia/Taipei
format: feed
revisit: {min: 1h, max: 1d}
