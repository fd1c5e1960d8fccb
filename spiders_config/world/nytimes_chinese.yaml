# yaml-language-server: $schema=../schema.json
title: 纽约时报中文网
tags: [zh, news]
url: https://cn.nytimes.com/rss/
format: feed
