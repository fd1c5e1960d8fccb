# yaml-language-server: $schema=../schema.json
title: Hong Kong Free Press
tags: [en, news, hongkong]
enabled: false
by_tag: true
url: https://hongkongfp.com/feed/
format: feed
