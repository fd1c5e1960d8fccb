# yaml-language-server: $schema=../schema.json
title: Bloomberg Markets
tags: [en, business, finance]
enabled: false
by_tag: true
url: https://feeds.bloomberg.com/markets/news.rss
format: feed
