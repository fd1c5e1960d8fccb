# yaml-language-server: $schema=../schema.json
title: Al Jazeera
tags: [en, news]
url: https://www.aljazeera.com/xml/rss/all.xml
format: feed
