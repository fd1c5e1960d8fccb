# yaml-language-server: $schema=../schema.json
title: 量子位
tags: [zh, tech, ai]
enabled: false
by_tag: true
url: https://www.qbitai.com/feed
timezone: Asia/Shanghai
format: feed
