# yaml-language-server: $schema=../schema.json
title: TechCrunch
tags: [en, tech]
enabled: false
by_tag: true
url: https://techcrunch.com/feed/
format: feed
