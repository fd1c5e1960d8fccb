# yaml-language-server: $schema=../schema.json
title: Techmeme
tags: [en, tech]
url: https://www.techmeme.com/feed.xml
format: feed
