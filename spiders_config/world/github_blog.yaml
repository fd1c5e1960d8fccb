# yaml-language-server: $schema=../schema.json
title: The GitHub Blog
tags: [en, programming]
enabled: false
by_tag: true
url: https://github.blog/feed/
format: feed
revisit: {min: 1h, max: 1d}
