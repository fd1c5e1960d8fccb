# yaml-language-server: $schema=../schema.json
title: The Verge
tags: [en, tech]
url: https://www.theverge.com/rss/index.xml
format: feed
