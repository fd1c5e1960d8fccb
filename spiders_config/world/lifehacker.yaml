# yaml-language-server: $schema=../schema.json
title: Lifehacker
tags: [en, culture]
enabled: false
by_tag: true
url: https://lifehacker.com/rss
format: feed
