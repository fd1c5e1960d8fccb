# yaml-language-server: $schema=../schema.json
title: The Guardian
tags: [en, news]
url: https://www.theguardian.com/us/rss
format: feed
min_rows: 5
