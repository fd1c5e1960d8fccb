# yaml-language-server: $schema=../schema.json
title: Solidot
tags: [zh, tech]
url: https://www.solidot.org/index.rss
timezone: Asia/Shanghai
format: feed
