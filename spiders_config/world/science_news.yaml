# yaml-language-server: $schema=../schema.json
title: News from Science
tags: [en, science]
enabled: false
by_tag: true
url: https://www.science.org/rss/news_current.xml
format: feed
