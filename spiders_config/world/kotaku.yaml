# yaml-language-server: $schema=../schema.json
title: Kotaku
tags: [en, games]
enabled: false
by_tag: true
url: https://kotaku.com/rss
format: feed
