# yaml-language-server: $schema=../schema.json
title: Sky News, world
tags: [en, news]
enabled: false
by_tag: true
url: https://feeds.skynews.com/feeds/rss/world.xml
format: feed
