# yaml-language-server: $schema=../schema.json
title: 法广中文
tags: [zh, news]
enabled: false
by_tag: true
url: https://www.rfi.fr/cn/rss
format: feed
