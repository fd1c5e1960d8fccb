# yaml-language-server: $schema=../schema.json
extends: bbc
title: BBC 中文
tags: [zh, news]
url: https://feeds.bbci.co.uk/zhongwen/trad/rss.xml
