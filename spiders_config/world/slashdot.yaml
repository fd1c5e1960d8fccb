# yaml-language-server: $schema=../schema.json
title: Slashdot
tags: [en, tech]
enabled: false
by_tag: true
url: https://rss.slashdot.org/Slashdot/slashdotMain
format: feed
