# yaml-language-server: $schema=../schema.json
title: Krebs on Security
tags: [en, security]
enabled: false
by_tag: true
url: https://krebsonsecurity.com/feed/
format: feed
revisit: {min: 1h, max: 1d}
