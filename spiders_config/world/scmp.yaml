# yaml-language-server: $schema=../schema.json
title: South China Morning Post, Hong Kong
tags: [en, news, hongkong]
enabled: false
by_tag: true
url: https://www.scmp.com/rss/2/feed
format: feed
