# yaml-language-server: $schema=../schema.json
title: 虎嗅
tags: [zh, tech, business]
url: https://rss.huxiu.com/
timezone: Asia/Shanghai
format: feed
