# yaml-language-server: $schema=../schema.json
title: Slashdot
tags: [en, tech]
enabled: false
by_tag: true
note: The feed may have stopped in spring 2026. `hotspider doctor slashdot` tells if its entries are old.
url: https://rss.slashdot.org/Slashdot/slashdotMain
format: feed
