# yaml-language-server: $schema=../schema.json
title: Boing Boing
tags: [en, culture]
enabled: false
by_tag: true
url: https://feeds.boingboing.net/boingboing/iBag
format: feed
