# yaml-language-server: $schema=../schema.json
title: ABC News
tags: [en, news]
enabled: false
by_tag: true
url: https://abcnews.go.com/abcnews/topstories
format: feed
