# yaml-language-server: $schema=../schema.json
title: Yahoo!ニュース 主要
tags: [ja, news, japan]
by_tag: true
url: https://news.yahoo.co.jp/rss/topics/{{ section }}.xml
params: {section: top-picks}
format: feed
boards:
  world: {section: world, title: Yahoo!ニュース 国際, enabled: false}
  business: {section: business, title: Yahoo!ニュース 経済, tags: [ja, business, japan], enabled: false}
