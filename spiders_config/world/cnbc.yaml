# yaml-language-server: $schema=../schema.json
title: CNBC
tags: [en, business, finance]
url: https://www.cnbc.com/id/100003114/device/rss/rss.html
format: feed
