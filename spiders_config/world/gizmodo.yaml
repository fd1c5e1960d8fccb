# yaml-language-server: $schema=../schema.json
title: Gizmodo
tags: [en, tech, culture]
enabled: false
by_tag: true
url: https://gizmodo.com/rss
format: feed
