# yaml-language-server: $schema=../schema.json
title: MarketWatch
tags: [en, business, finance]
enabled: false
by_tag: true
url: https://feeds.content.dowjones.io/public/rss/mw_topstories
format: feed
