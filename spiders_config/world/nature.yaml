# yaml-language-server: $schema=../schema.json
title: Nature
tags: [en, science]
url: https://www.nature.com/nature.rss
format: feed
