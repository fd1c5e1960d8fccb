# yaml-language-server: $schema=../schema.json
title: 极客公园
tags: [zh, tech]
enabled: false
by_tag: true
url: https://www.geekpark.net/rss
timezone: Asia/Shanghai
format: feed
