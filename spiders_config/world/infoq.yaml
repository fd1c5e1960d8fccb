# yaml-language-server: $schema=../schema.json
title: InfoQ
tags: [en, programming]
enabled: false
by_tag: true
url: https://feed.infoq.com/
format: feed
