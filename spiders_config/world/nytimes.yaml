# yaml-language-server: $schema=../schema.json
title: The New York Times
tags: [en, news]
url: https://rss.nytimes.com/services/xml/rss/nyt/HomePage.xml
format: feed
min_rows: 5
