# yaml-language-server: $schema=../schema.json
title: The Pragmatic Engineer
tags: [en, programming]
enabled: false
by_tag: true
url: https://newsletter.pragmaticengineer.com/feed
format: feed
revisit: {min: 1h, max: 1d}
