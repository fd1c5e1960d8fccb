# yaml-language-server: $schema=../schema.json
title: NHK 主要ニュース
tags: [ja, news, japan]
enabled: false
by_tag: true
url: https://news.web.nhk/n-data/conf/na/rss/cat0.xml
format: feed
