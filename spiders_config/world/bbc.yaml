# yaml-language-server: $schema=../schema.json
title: BBC News
tags: [en, news]
url: https://feeds.bbci.co.uk/news/rss.xml
format: feed
key: url  # a guid ends with the story's place on the page
ignore_params: [at_medium, at_campaign]
min_rows: 5
