# yaml-language-server: $schema=../schema.json
title: OMG! Ubuntu
tags: [en, linux]
enabled: false
by_tag: true
url: https://www.omgubuntu.co.uk/feed
format: feed
revisit: {min: 1h, max: 1d}
