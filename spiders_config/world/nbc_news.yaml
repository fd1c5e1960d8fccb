# yaml-language-server: $schema=../schema.json
title: NBC News
tags: [en, news]
url: https://feeds.nbcnews.com/nbcnews/public/news
format: feed
