# yaml-language-server: $schema=../schema.json
title: It's FOSS
tags: [en, linux]
enabled: false
by_tag: true
url: https://itsfoss.com/rss/
format: feed
revisit: {min: 1h, max: 1d}
