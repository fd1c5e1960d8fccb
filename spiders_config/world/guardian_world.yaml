# yaml-language-server: $schema=../schema.json
title: The Guardian, world
tags: [en, news]
enabled: false
by_tag: true
url: https://www.theguardian.com/world/rss
format: feed
