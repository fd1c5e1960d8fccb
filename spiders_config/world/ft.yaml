# yaml-language-server: $schema=../schema.json
title: Financial Times
tags: [en, business, finance]
enabled: false
by_tag: true
url: https://www.ft.com/rss/home
format: feed
