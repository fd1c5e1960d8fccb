# yaml-language-server: $schema=../schema.json
title: WIRED
tags: [en, tech]
enabled: false
by_tag: true
url: https://www.wired.com/feed/rss
format: feed
