# yaml-language-server: $schema=../schema.json
title: Product Hunt
tags: [en, tech]
url: https://www.producthunt.com/feed
format: feed
min_rows: 5
