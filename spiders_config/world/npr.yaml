# yaml-language-server: $schema=../schema.json
title: NPR News
tags: [en, news]
url: https://feeds.npr.org/1001/rss.xml
format: feed
