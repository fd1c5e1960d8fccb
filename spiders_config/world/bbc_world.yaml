# yaml-language-server: $schema=../schema.json
extends: bbc
title: BBC News, world
tags: [en, news]
enabled: false
by_tag: true
url: https://feeds.bbci.co.uk/news/world/rss.xml
