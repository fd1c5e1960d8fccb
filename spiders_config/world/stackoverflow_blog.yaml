# yaml-language-server: $schema=../schema.json
title: The Stack Overflow Blog
tags: [en, programming]
enabled: false
by_tag: true
url: https://stackoverflow.blog/feed/
format: feed
revisit: {min: 1h, max: 1d}
