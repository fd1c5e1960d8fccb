# yaml-language-server: $schema=../schema.json
title: NASA news releases
tags: [en, science]
enabled: false
by_tag: true
url: https://www.nasa.gov/news-release/feed/
format: feed
revisit: {min: 1h, max: 1d}
