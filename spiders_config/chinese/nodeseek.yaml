# yaml-language-server: $schema=../schema.json
title: NodeSeek
tags: [zh, tech, social]
enabled: false
by_tag: true
url: https://rss.nodeseek.com/
timezone: Asia/Shanghai
format: feed
