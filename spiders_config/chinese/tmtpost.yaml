# yaml-language-server: $schema=../schema.json
title: 钛媒体
tags: [zh, tech, business]
enabled: false
by_tag: true
url: https://www.tmtpost.com/rss.xml
timezone: Asia/Shanghai
format: feed
