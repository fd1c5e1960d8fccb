# yaml-language-server: $schema=../schema.json
title: Google News
tags: [en, news]
enabled: false
note: robots.txt forbids it.
url: https://news.google.com/rss?hl=en-US&gl=US&ceid=US:en
format: feed
