# yaml-language-server: $schema=../schema.json
title: New Scientist
tags: [en, science]
enabled: false
by_tag: true
url: https://www.newscientist.com/feed/home/
format: feed
