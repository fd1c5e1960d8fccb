# yaml-language-server: $schema=../schema.json
title: 爱范儿
tags: [zh, tech]
enabled: false
by_tag: true
url: https://www.ifanr.com/feed
timezone: Asia/Shanghai
format: feed
