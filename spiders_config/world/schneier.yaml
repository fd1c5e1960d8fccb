# yaml-language-server: $schema=../schema.json
title: Schneier on Security
tags: [en, security]
enabled: false
by_tag: true
url: https://www.schneier.com/feed/atom/
format: feed
revisit: {min: 1h, max: 1d}
