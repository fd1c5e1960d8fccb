# yaml-language-server: $schema=../schema.json
extends: bbc
title: BBC News, business
tags: [en, business, finance]
enabled: false
by_tag: true
url: https://feeds.bbci.co.uk/news/business/rss.xml
