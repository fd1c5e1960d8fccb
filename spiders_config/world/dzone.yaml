# yaml-language-server: $schema=../schema.json
title: DZone
tags: [en, programming]
enabled: false
by_tag: true
url: https://feeds.dzone.com/home
format: feed
