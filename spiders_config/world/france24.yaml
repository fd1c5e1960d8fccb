# yaml-language-server: $schema=../schema.json
title: France 24
tags: [en, news]
enabled: false
by_tag: true
url: https://www.france24.com/en/rss
format: feed
