# yaml-language-server: $schema=../schema.json
title: ScienceDaily
tags: [en, science]
enabled: false
by_tag: true
url: https://www.sciencedaily.com/rss/top/science.xml
format: feed
