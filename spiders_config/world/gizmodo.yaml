# yaml-language-server: $schema=../schema.json
title: Gizmodo
tags: [en, tech, culture]
enabled: false
by_tag: true
note: The feed may have stopped in spring 2026. `hotspider doctor gizmodo` tells if its entries are old.
url: https://gizmodo.com/rss
format: feed
